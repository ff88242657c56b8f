#include "plans/spaces/census.h"

#include <brigade/mutator.h>
#include <string.h>

#include "plans/spaces/cells.h"
#include "plans/spaces/large.h"
#include "plans/spaces/lines.h"
#include "plans/spaces/partial.h"

enum { BLOCKS_AHEAD = 8 };

/* What one word's blocks came to. It is gathered without the lock and applied with it. */
struct findings {
  struct brg_tally counted, promoted; /* a nursery census counts only what it promotes */
  uint64_t emptied, partial;          /* a bit for each block of cells */
  uint64_t holds_large;
};

static size_t mark_words_in_use(const struct brg_space *space) {
  return space->pages.frontier * BRG_PAGE_BYTES / BRG_MARK_WORD_BYTES;
}

void brg_census_begin(struct brg_space *space, bool full, bool clears_later) {
  struct brg_arena *arena = &space->arena;
  brg_lock(&space->lock);
  brg_partial_clear(space, !full);
  space->promoted = (struct brg_tally){0};
  space->stale_mark_words = clears_later ? mark_words_in_use(space) : 0;
  arena->censuses++;
  if (full) {
    uint64_t *last = arena->marks;
    arena->marks = arena->spare_marks;
    arena->spare_marks = last;
    space->live = (struct brg_tally){0};
  }
  brg_unlock(&space->lock);
}

void brg_census_clear_stale(struct brg_space *space, size_t most_words) {
  /* The heap may have shrunk since. That zeroed the marks above it, but only in whole pages. */
  size_t kept_words =
      brg_round_up(mark_words_in_use(space), space->arena.system_page_bytes / sizeof(uint64_t));
  size_t to = brg_min(space->stale_mark_words, kept_words);
  space->stale_mark_words = brg_saturating_sub(to, most_words);
  brg_bits_clear_words(space->arena.spare_marks, space->stale_mark_words, to);
}

struct amount {
  size_t objects, granules;
};

/* Adds `amount` minus `less`. */
static void count(struct brg_tally *tally, struct amount amount, struct amount less,
                  enum brg_kind kind) {
  brg_tally_add(tally, brg_tally_of(amount.objects - less.objects,
                                    (amount.granules - less.granules) * BRG_GRANULE, kind));
}

static void set_cards(struct brg_space *space, struct brg_extent extent, bool live) {
  if (space->arms_cards && extent.kind != BRG_LEAF)
    memset(&space->arena.cards[extent.offset / BRG_CARD_BYTES],
           live ? BRG_CARD_ARMED : BRG_CARD_QUIET, extent.bytes / BRG_CARD_BYTES);
}

/* `marks` has one block's words. Sets the block's `live_lines` by them. */
static struct amount measure(const struct brg_arena *arena, size_t index, const uint64_t *marks) {
  struct brg_block *block = &arena->blocks[index];
  size_t objects = 0;
  for (size_t i = 0; i < BRG_BLOCK_MARK_WORDS; i++)
    objects += (size_t)__builtin_popcountll(marks[i]);
  if (!arena->has_lines || !objects)
    return (struct amount){objects, objects * (block->cell_bytes / BRG_GRANULE)};
  return (struct amount){objects, brg_lines_measure(&arena->starts[index * BRG_BLOCK_MARK_WORDS],
                                                    marks, block->live_lines)};
}

/* After a full trace: the objects that the one before it had marked too. */
static struct amount measure_old(const struct brg_arena *arena, size_t index) {
  uint64_t both[BRG_BLOCK_MARK_WORDS];
  for (size_t i = 0, word = index * BRG_BLOCK_MARK_WORDS; i < BRG_BLOCK_MARK_WORDS; i++, word++)
    both[i] = arena->marks[word] & arena->spare_marks[word];
  return measure(arena, index, both);
}

static void poison_free_cells(const struct brg_arena *arena, size_t index, bool empty) {
  const struct brg_block *block = &arena->blocks[index];
  for (size_t cell = 0; cell < brg_block_cells(block); cell++) {
    size_t offset = index * BRG_BLOCK_BYTES + cell * block->cell_bytes;
    bool live = !empty && (arena->has_lines ? brg_bits_test(block->live_lines, cell)
                                            : brg_is_marked(arena->marks, offset));
    if (!live) memset(arena->base + offset, BRG_POISON_BYTE, block->cell_bytes);
  }
}

static void count_small(struct brg_space *space, size_t index, bool full,
                        struct findings *findings) {
  struct brg_arena *arena = &space->arena;
  struct brg_block *block = &arena->blocks[index];
  struct amount old = {block->live_objects, block->live_granules};
  /* Only a nursery needs to know what was young, and that takes a second bitmap. */
  bool mixed = block->cursor && (space->arms_cards || !old.objects);
  if (full && old.objects && mixed) old = measure_old(arena, index);
  struct amount live = measure(arena, index, &arena->marks[index * BRG_BLOCK_MARK_WORDS]);
  if (full && !mixed) old = live;
  count(&findings->counted, live, full ? (struct amount){0} : old, block->kind);
  count(&findings->promoted, live, old, block->kind);

  if ((full && block->live_cells && !space->stale_mark_words) || block->condemned ||
      space->lists_new)
    memset(&arena->spare_marks[index * BRG_BLOCK_MARK_WORDS], 0,
           BRG_BLOCK_MARK_WORDS * sizeof(uint64_t));
  if (live.objects || block->live_cells)
    set_cards(space, (struct brg_extent){index * BRG_BLOCK_BYTES, BRG_BLOCK_BYTES, block->kind},
              live.objects);
  if (block->condemned && space->poisons) poison_free_cells(arena, index, !live.objects);
  if (!live.objects) {
    *block = (struct brg_block){0};
    arena->shapes[index] = (struct brg_shape){0};
    findings->emptied |= brg_bit(index);
    return;
  }
  block->live_cells =
      (uint16_t)(arena->has_lines ? brg_bits_count(block->live_lines, 0, BRG_BLOCK_LINES)
                                  : live.objects);
  block->live_objects = (uint16_t)live.objects;
  block->live_granules = (uint16_t)live.granules;
  block->cursor = 0;
  block->condemned = false;
  brg_store_relaxed(&block->frozen, false); /* tracing has ended */
  brg_store_relaxed(&block->watched, false);
  arena->routes[index] = brg_route_of(block->kind);
  if (block->live_cells < brg_block_cells(block)) findings->partial |= brg_bit(index);
}

/* With the lock. */
static void count_large(struct brg_space *space, size_t index, bool full,
                        struct findings *findings) {
  struct brg_arena *arena = &space->arena;
  struct brg_block *block = &arena->blocks[index];
  brg_store_relaxed(&block->large_dirty, 0); /* tracing has ended */
  brg_store_relaxed(&block->watched, false);
  BRG_FOR_EACH_BIT (page, block->large_heads) {
    struct brg_extent object = brg_large_at(arena, index * BRG_BLOCK_BYTES + page * BRG_PAGE_BYTES);
    bool live = brg_is_marked(arena->marks, object.offset), old = block->large_old >> page & 1;
    if (live || old) set_cards(space, object, live);
    if ((full && old) || space->lists_new) arena->spare_marks[object.offset / BRG_GRANULE / 64] = 0;
    struct amount whole = {1, object.bytes / BRG_GRANULE}, none = {0};
    if (live && (full || !old)) count(&findings->counted, whole, none, object.kind);
    if (live && !old) count(&findings->promoted, whole, none, object.kind);
    if (!live) brg_large_free(space, object);
  }
  block->large_old = block->large_heads;
  if (!block->large_heads) findings->holds_large &= ~brg_bit(index);
}

static void merge_marks(struct brg_arena *arena, size_t index) {
  uint64_t *restrict to = &arena->marks[index * BRG_BLOCK_MARK_WORDS];
  uint64_t *restrict from = &arena->second_marks[index * BRG_BLOCK_MARK_WORDS], any = 0;
  for (size_t i = 0; i < BRG_BLOCK_MARK_WORDS; i++) any |= from[i];
  if (!any) return;
  for (size_t i = 0; i < BRG_BLOCK_MARK_WORDS; i++) to[i] |= from[i];
  memset(from, 0, BRG_BLOCK_MARK_WORDS * sizeof(uint64_t));
}

void brg_census_take(struct brg_space *space, size_t word, bool full) {
  struct brg_arena *arena = &space->arena;
  /* Relaxed throughout: in this bucket, the word is this worker's alone. */
  uint64_t occupied = brg_load_relaxed(&arena->occupied[word]);
  uint64_t chosen = full ? occupied : brg_load_relaxed(&arena->touched[word]);
  struct findings findings = {0};
  BRG_FOR_EACH_BIT (bit, chosen) {
    if (bit + BLOCKS_AHEAD < 64 && chosen >> (bit + BLOCKS_AHEAD) & 1)
      brg_prefetch_block(arena, word * 64 + bit + BLOCKS_AHEAD);
    if (space->merges_marks) merge_marks(arena, word * 64 + bit);
    if (arena->blocks[word * 64 + bit].cell_bytes)
      count_small(space, word * 64 + bit, full, &findings);
    else
      findings.holds_large |= brg_bit(bit);
  }

  brg_lock(&space->lock);
  uint64_t held_large = findings.holds_large;
  BRG_FOR_EACH_BIT (bit, held_large) count_large(space, word * 64 + bit, full, &findings);
  BRG_FOR_EACH_BIT (bit, findings.partial) brg_partial_push(space, &arena->blocks[word * 64 + bit]);
  for (size_t from, to = 0; (from = brg_bits_find(&findings.emptied, to, 64, true)) < 64;) {
    to = brg_bits_find(&findings.emptied, from, 64, false);
    brg_pages_free(&space->pages, (word * 64 + from) * BRG_BLOCK_BYTES,
                   (to - from) * BRG_BLOCK_BYTES);
  }
  brg_tally_add(&space->live, findings.counted);
  brg_tally_add(&space->promoted, findings.promoted);
  brg_unlock(&space->lock);

  brg_store_relaxed(&arena->occupied[word],
                    occupied & ~findings.emptied & ~(held_large ^ findings.holds_large));
  brg_store_relaxed(&arena->touched[word], 0);
  brg_store_relaxed(&arena->dirty[word], 0);
}
