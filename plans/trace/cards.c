#include "plans/trace/cards.h"

#include <brigade/mutator.h>

#include "plans/spaces/cells.h"
#include "plans/spaces/large.h"
#include "plans/spaces/lines.h"

/* A card is dirtied before its object's flag is set, and that before its block's. A scanner clears
 * them in the opposite order, by swaps that pair with those writes. So even during a trace, either
 * it sees the card and the object's mark, or the flags stay set for a later scan. */

static void dirty_card(struct brg_arena *arena, size_t offset) {
  __atomic_store_n(&arena->cards[offset / BRG_CARD_BYTES], BRG_CARD_DIRTY, __ATOMIC_RELEASE);
}

static void flag_holder(struct brg_arena *arena, size_t holder) {
  size_t index = holder / BRG_BLOCK_BYTES;
  struct brg_block *block = &arena->blocks[index];
  if (!block->cell_bytes) {
    brg_or_acq_rel(&block->large_dirty, brg_large_bit(holder));
    brg_flag_block(arena->touched, index); /* the census cleans a large object's cards */
  }
  brg_or_acq_rel(&arena->dirty[index / 64], brg_bit(index));
}

/* Where a write is recorded: the slot's card, or the holder's first if the slot is outside the
 * heap. */
static size_t card_offset(const struct brg_arena *arena, brg_ref holder, const void *slot) {
  size_t offset = brg_offset_of(arena, slot);
  return offset < arena->span ? offset : brg_offset_of(arena, holder);
}

static uint8_t card_at(const struct brg_arena *arena, size_t offset) {
  return __atomic_load_n(&arena->cards[offset / BRG_CARD_BYTES], __ATOMIC_RELAXED); /* a hint */
}

void brg_cards_dirty_slot(struct brg_arena *arena, brg_ref holder, const void *slot) {
  size_t offset = card_offset(arena, holder, slot), start = brg_offset_of(arena, holder);
  if (start >= arena->span || card_at(arena, offset) != BRG_CARD_ARMED) return;
  dirty_card(arena, offset);
  /* Relaxed: between pauses nothing clears a flag. */
  size_t index = start / BRG_BLOCK_BYTES;
  const struct brg_block *block = &arena->blocks[index];
  bool flagged = block->cell_bytes ? brg_load_relaxed(&arena->dirty[index / 64]) & brg_bit(index)
                                   : brg_load_relaxed(&block->large_dirty) & brg_large_bit(start);
  if (!flagged) flag_holder(arena, start);
}

bool brg_cards_remember(const struct brg_arena *arena, brg_ref holder, const void *slot) {
  return card_at(arena, card_offset(arena, holder, slot)) == BRG_CARD_DIRTY;
}

void brg_cards_dirty_object(struct brg_arena *arena, brg_ref object) {
  size_t start = brg_offset_of(arena, object);
  size_t bytes = brg_block_at(arena, start)->cell_bytes ? 1 : brg_large_at(arena, start).bytes;
  for (size_t offset = start; offset < start + bytes; offset += BRG_CARD_BYTES)
    dirty_card(arena, offset);
  flag_holder(arena, start);
}

static void scan_small(struct brg_marker *marker, const struct brg_block *block, size_t start) {
  struct brg_trace *trace = marker->trace;
  struct brg_arena *arena = &trace->space->arena;
  size_t dirty = 0, last_pushed = SIZE_MAX;
  for (size_t card = start; card < start + BRG_BLOCK_BYTES; card += BRG_CARD_BYTES) {
    if (card_at(arena, card) != BRG_CARD_DIRTY) continue;
    __atomic_exchange_n(&arena->cards[card / BRG_CARD_BYTES], BRG_CARD_ARMED, __ATOMIC_ACQ_REL);
    dirty++;
    size_t before = arena->has_lines ? brg_lines_start(arena, card) : brg_cell_start(block, card);
    if (before < card && before != last_pushed && brg_trace_has_marked(trace, before))
      brg_marker_push(&marker->tracer.visitor, brg_object_at(arena, last_pushed = before));
    uint64_t marks = brg_trace_marks_at(trace, card) >> card / BRG_GRANULE % 64;
    BRG_FOR_EACH_BIT (granule, marks & (brg_bit(BRG_CARD_BYTES / BRG_GRANULE) - 1)) {
      last_pushed = card + granule * BRG_GRANULE;
      brg_marker_push(&marker->tracer.visitor, brg_object_at(arena, last_pushed));
    }
    brg_marker_make_room(marker);
  }
  brg_add_relaxed(&trace->dirty_cards, dirty);
}

static void scan_large(struct brg_marker *marker, struct brg_block *block, size_t start) {
  struct brg_trace *trace = marker->trace;
  const struct brg_arena *arena = &trace->space->arena;
  BRG_FOR_EACH_BIT (page, brg_swap_acq_rel(&block->large_dirty, 0)) {
    size_t offset = start + page * BRG_PAGE_BYTES;
    if (!brg_trace_has_marked(trace, offset)) continue;
    marker->remembered = brg_large_at(arena, offset);
    trace->binding->scan(brg_object_at(arena, offset), &marker->tracer.visitor);
    marker->remembered.bytes = 0;
    brg_marker_make_room(marker);
  }
}

void brg_cards_scan(struct brg_marker *marker, size_t word) {
  struct brg_arena *arena = &marker->trace->space->arena;
  if (!brg_load_relaxed(&arena->dirty[word])) return; /* a marker always sees its own flags */
  BRG_FOR_EACH_BIT (bit, brg_swap_acq_rel(&arena->dirty[word], 0)) {
    struct brg_block *block = &arena->blocks[word * 64 + bit];
    if (block->cell_bytes)
      scan_small(marker, block, brg_block_offset(arena, block));
    else
      scan_large(marker, block, brg_block_offset(arena, block));
  }
}

static void scan_cards(struct brg_worker *worker, struct brg_packet *packet) {
  struct brg_marker *marker = brg_marker_begin(worker);
  const struct brg_arena *arena = &marker->trace->space->arena;
  for (struct brg_range one;
       brg_skip_clear_words(arena->dirty, packet) && brg_marker_next(marker, packet, 1, &one);)
    brg_cards_scan(marker, one.from);
  brg_marker_finish(marker);
}

const struct brg_packet_kind brg_scan_cards = {"cards", scan_cards};
