/* While the heap grows, an idle helper takes the page faults of the memory that will be used next.
 * Nobody waits for it: a mutator that gets there first takes its own. */
#pragma once

#include "plans/heap/heap.h"

/* With the space's lock, when `headroom` bytes may be allocated before the next collection. */
struct brg_run brg_prefault_choose(struct brg_heap *heap, uint64_t headroom);

/* Without it, and not in a pause. */
void brg_prefault_start(struct brg_heap *heap, struct brg_run run);
