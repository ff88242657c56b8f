#include "plans/heap/disable.h"

#include "plans/heap/mutator.h"

void brg_disable_collection(struct brg_mutator *mutator) {
  struct brg_member *member = brg_member_of(mutator);
  if (member->disable_depth == 0) {
    /* Or overlapping regions could keep a full heap from ever being collected. */
    while (brg_load_relaxed(&member->heap->starved) > 0) brg_mutator_nap(mutator);
    brg_poll(mutator);
    brg_add_relaxed(&member->heap->disablers, 1);
  }
  member->disable_depth++;
}

void brg_enable_collection(struct brg_mutator *mutator) {
  struct brg_member *member = brg_member_of(mutator);
  BRG_CHECK("mutator.enables-after-it-disables", member->disable_depth > 0);
  if (--member->disable_depth == 0) brg_sub_relaxed(&member->heap->disablers, 1);
}

void brg_hold_collection(struct brg_mutator *mutator) {
  brg_add_relaxed(&brg_member_of(mutator)->heap->holds, 1);
}

void brg_release_collection(struct brg_mutator *mutator) {
  BRG_CHECK("heap.released-after-it-is-held",
            brg_sub_relaxed(&brg_member_of(mutator)->heap->holds, 1) > 0);
}

bool brg_await_enabling(struct brg_member *member) {
  struct brg_heap *heap = member->heap;
  if (heap->options.plan->never_collects || member->disable_depth > 0 ||
      brg_load_relaxed(&heap->holds) > 0)
    return false;
  uint64_t until = brg_now_ns() + heap->options.stall_warning_ns;
  while (!brg_heap_may_collect(heap) && brg_now_ns() < until) brg_mutator_nap(&member->mutator);
  return brg_heap_may_collect(heap);
}
