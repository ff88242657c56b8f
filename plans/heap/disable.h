/* Regions in which no collection may run. Their counts are in struct brg_heap. */
#pragma once

#include "plans/heap/heap.h"

static inline bool brg_heap_may_collect(const struct brg_heap *heap) {
  return !heap->options.plan->never_collects && brg_load_relaxed(&heap->disablers) == 0 &&
         brg_load_relaxed(&heap->holds) == 0;
}

/* Waits while other threads have collection disabled. Returns whether they have let go; they may
 * not, if they are waiting for this one. Safepoint. */
bool brg_await_enabling(struct brg_member *member);
