/* Memory outside the heap that objects own, which is paced and profiled as allocation. */
#include <brigade/pacing.h>

#include "plans/heap/mutator.h"
#include "plans/heap/pause.h"
#include "plans/heap/profiling.h"
#include "plans/heap/ramp.h"
#include "plans/profile/blocks.h"

void brg_external_allocated(struct brg_mutator *mutator, const void *address, size_t bytes) {
  struct brg_member *member = brg_member_of(mutator);
  struct brg_heap *heap = member->heap;
  brg_poll(mutator);
  brg_pause_if_counted_out(member);
  if (heap->profile)
    brg_profiling_sample_block(member, address, bytes, __builtin_return_address(0));
  brg_ramps_notice_jumps(mutator);
  brg_lock(&heap->space.lock);
  brg_pacer_allocate_external(&heap->pacer, bytes,
                              brg_ramps_suspend(&member->ramps, &heap->stats, bytes));
  brg_unlock(&heap->space.lock);
  brg_pause_if_due(member, bytes);
}

void brg_external_freed(struct brg_heap *heap, const void *address, size_t bytes) {
  if (heap->profile) {
    const struct brg_member *own = brg_own_member(heap);
    brg_blocks_end(heap->profile, own ? own->sampler : NULL, address, bytes);
  }
  brg_lock(&heap->space.lock);
  brg_pacer_free_external(&heap->pacer, bytes);
  brg_unlock(&heap->space.lock);
}
