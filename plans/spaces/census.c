#include "plans/spaces/census.h"

#include <brigade/mutator.h>
#include <string.h>

#include "plans/spaces/cells.h"
#include "plans/spaces/large.h"

/* What one word's blocks came to. It is gathered without the lock and applied with it. */
struct findings {
  struct brg_tally counted, promoted; /* a nursery census counts only what it promotes */
  uint64_t emptied, partial;          /* a bit for each block of cells */
  uint64_t holds_large;
};

void brg_census_begin(struct brg_space *space, bool full) {
  struct brg_arena *arena = &space->arena;
  brg_lock(&space->lock);
  brg_partial_clear(space, !full);
  space->promoted = (struct brg_tally){0};
  if (full) {
    uint64_t *last = arena->marks;
    arena->marks = arena->spare_marks;
    arena->spare_marks = last;
    space->live = (struct brg_tally){0};
  }
  brg_unlock(&space->lock);
}

static void count(struct brg_tally *tally, size_t objects, size_t object_bytes,
                  enum brg_kind kind) {
  tally->objects += objects;
  tally->bytes += objects * object_bytes;
  if (kind != BRG_LEAF) tally->scanned_bytes += objects * object_bytes;
}

static void add(struct brg_tally *tally, struct brg_tally more) {
  tally->objects += more.objects;
  tally->bytes += more.bytes;
  tally->scanned_bytes += more.scanned_bytes;
}

static void set_cards(struct brg_space *space, struct brg_extent extent, bool live) {
  if (space->arms_cards && extent.kind != BRG_LEAF)
    memset(&space->arena.cards[extent.offset / BRG_CARD_BYTES],
           live ? BRG_CARD_ARMED : BRG_CARD_QUIET, extent.bytes / BRG_CARD_BYTES);
}

static void count_cells(struct brg_space *space, size_t index, bool full,
                        struct findings *findings) {
  struct brg_arena *arena = &space->arena;
  struct brg_block *block = &arena->blocks[index];
  const uint64_t *marks = &arena->marks[index * BRG_BLOCK_MARK_WORDS];
  uint64_t *spare = &arena->spare_marks[index * BRG_BLOCK_MARK_WORDS];
  size_t live = 0, old = 0;
  for (size_t i = 0; i < BRG_BLOCK_MARK_WORDS; i++) live += (size_t)__builtin_popcountll(marks[i]);
  if (!full)
    old = block->live_cells;
  else if (!block->cursor)
    old = live;
  else if (live && block->live_cells)
    for (size_t i = 0; i < BRG_BLOCK_MARK_WORDS; i++)
      old += (size_t)__builtin_popcountll(marks[i] & spare[i]);
  if ((full && block->live_cells) || block->condemned)
    memset(spare, 0, BRG_BLOCK_MARK_WORDS * sizeof *spare);

  count(&findings->counted, full ? live : live - old, block->cell_bytes, block->kind);
  count(&findings->promoted, live - old, block->cell_bytes, block->kind);
  if (live || block->live_cells)
    set_cards(space, (struct brg_extent){index * BRG_BLOCK_BYTES, BRG_BLOCK_BYTES, block->kind},
              live);
  if (!live) {
    *block = (struct brg_block){0};
    findings->emptied |= brg_bit(index);
    return;
  }
  if (live < brg_block_cells(block)) findings->partial |= brg_bit(index);
  block->live_cells = (uint16_t)live;
  block->cursor = 0;
  block->condemned = false;
  arena->routes[index] = block->kind;
}

/* With the lock. */
static void count_large(struct brg_space *space, size_t index, bool full,
                        struct findings *findings) {
  struct brg_arena *arena = &space->arena;
  struct brg_block *block = &arena->blocks[index];
  brg_store_relaxed(&block->large_dirty, 0); /* tracing has ended */
  BRG_FOR_EACH_BIT (page, block->large_heads) {
    struct brg_extent object = brg_large_at(arena, index * BRG_BLOCK_BYTES + page * BRG_PAGE_BYTES);
    bool live = brg_is_marked(arena->marks, object.offset), old = block->large_old >> page & 1;
    if (live || old) set_cards(space, object, live);
    if (full && old) arena->spare_marks[object.offset / BRG_GRANULE / 64] = 0;
    count(&findings->counted, live && (full || !old), object.bytes, object.kind);
    count(&findings->promoted, live && !old, object.bytes, object.kind);
    if (!live) brg_large_free(space, object);
  }
  block->large_old = block->large_heads;
  if (!block->large_heads) findings->holds_large &= ~brg_bit(index);
}

void brg_census_take(struct brg_space *space, size_t word, bool full) {
  struct brg_arena *arena = &space->arena;
  /* Relaxed throughout: in this bucket, the word is this worker's alone. */
  uint64_t occupied = brg_load_relaxed(&arena->occupied[word]);
  uint64_t chosen = full ? occupied : brg_load_relaxed(&arena->touched[word]);
  struct findings findings = {0};
  BRG_FOR_EACH_BIT (bit, chosen) {
    if (arena->blocks[word * 64 + bit].cell_bytes)
      count_cells(space, word * 64 + bit, full, &findings);
    else
      findings.holds_large |= brg_bit(bit);
  }

  brg_lock(&space->lock);
  uint64_t held_large = findings.holds_large;
  BRG_FOR_EACH_BIT (bit, held_large) count_large(space, word * 64 + bit, full, &findings);
  BRG_FOR_EACH_BIT (bit, findings.partial) brg_partial_push(space, &arena->blocks[word * 64 + bit]);
  BRG_FOR_EACH_BIT (bit, findings.emptied)
    brg_pages_free(&space->pages, (word * 64 + bit) * BRG_BLOCK_BYTES, BRG_BLOCK_BYTES);
  add(&space->live, findings.counted);
  add(&space->promoted, findings.promoted);
  brg_unlock(&space->lock);

  brg_store_relaxed(&arena->occupied[word],
                    occupied & ~findings.emptied & ~(held_large ^ findings.holds_large));
  brg_store_relaxed(&arena->touched[word], 0);
  brg_store_relaxed(&arena->dirty[word], 0);
}
