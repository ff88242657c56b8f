/* The calls of <brigade/refs.h> that mutators make. */
#include <brigade/refs.h>

#include "plans/heap/heap.h"

enum brg_status brg_finalize(struct brg_mutator *mutator, brg_ref ref,
                             struct brg_finalizer finalizer) {
  if (!ref || !finalizer.run) return BRG_INVALID;
  struct brg_finalizers *finalizers = &brg_member_of(mutator)->heap->finalizers;
  return brg_finalizers_add(finalizers, ref, finalizer) ? BRG_OK : BRG_NO_MEMORY;
}

size_t brg_finalizers_due(const struct brg_heap *heap) {
  return brg_load_relaxed(&heap->finalizers.due);
}

size_t brg_run_finalizers(struct brg_mutator *mutator) {
  struct brg_finalizers *finalizers = &brg_member_of(mutator)->heap->finalizers;
  size_t count = 0;
  for (struct brg_record record; brg_finalizers_take_due(finalizers, &record); count++) {
    record.run(mutator, record.object, record.data);
    brg_poll(mutator);
  }
  return count;
}

uint64_t brg_identity_hash(struct brg_mutator *mutator, brg_ref ref) {
  struct brg_heap *heap = brg_member_of(mutator)->heap;
  const struct brg_arena *arena = &heap->space.arena;
  size_t offset = brg_offset_of(arena, ref);
  bool movable = heap->may_move && offset < arena->span && brg_block_at(arena, offset)->cell_bytes;
  return movable ? brg_hash_of_movable(&heap->hashes, ref) : brg_hash_of_fixed(ref);
}
