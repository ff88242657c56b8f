#include "plans/trace/visit.h"

#include "plans/spaces/large.h"
#include "plans/trace/evacuate.h"
#include "plans/trace/marker.h"

static brg_ref catch_up_and_visit(struct brg_visitor *visitor, brg_ref object) {
  if (visitor->deferred == visitor->deferred_end) brg_marker_catch_up(brg_marker_of(visitor));
  return brg_visit_now(visitor, object);
}

brg_ref brg_visit_slow(struct brg_visitor *visitor, const void *slot, brg_ref object) {
  struct brg_observer *observer = visitor->tracer->observer;
  if (observer) return observer->observe(observer, slot, object);
  /* A scan in another language comes here with the trace loop's copy. */
  BRG_LEND_VISITOR(visitor, own, object = catch_up_and_visit(own, object));
  return object;
}

brg_ref brg_visit_now(struct brg_visitor *visitor, brg_ref object) {
  size_t offset = (uintptr_t)object - visitor->base;
  if (offset >= visitor->span) return object;
  const struct brg_arena *arena = &brg_marker_of(visitor)->trace->space->arena;
  struct brg_block *block = brg_block_at(arena, offset);
  if (block->condemned) {
    brg_ref home = brg_evacuate(visitor, block, object);
    if (home == object) return object;
    object = home;
    offset = brg_offset_of(arena, home);
    block = brg_block_at(arena, offset);
  }
  uint64_t bit = brg_bit(offset / BRG_GRANULE);
  if (brg_marks_at(visitor, offset / BRG_MARK_WORD_BYTES) & bit) return object;
  brg_add_marks(visitor, offset / BRG_MARK_WORD_BYTES, bit);
  if (brg_space_kind(arena, offset) != BRG_LEAF) brg_marker_push(visitor, object);
  /* Relaxed: an earlier packet of the fixpoint set it. */
  if (brg_load_relaxed(&block->watched)) brg_ephemerons_wake(brg_marker_of(visitor), object);
  return object;
}

brg_ref brg_trace_survivor(const struct brg_trace *trace, brg_ref object) {
  const struct brg_arena *arena = &trace->space->arena;
  size_t offset = brg_offset_of(arena, object);
  if (offset >= arena->span || brg_trace_has_marked(trace, offset)) return object;
  return brg_block_at(arena, offset)->condemned ? brg_forwarding_address(trace, object) : NULL;
}
