/* Where the profiler meets mutators: whatever of it may wait, or call malloc, they do in a blocking
 * region. So all of these but the first are safepoints, and need a heap with a profile. */
#pragma once

#include "plans/heap/heap.h"

/* Does nothing unless the option is set. */
enum brg_status brg_profiling_start(struct brg_heap *heap, struct brg_error *error);

/* Before a record is made. */
void brg_profiling_keep_up(struct brg_member *member);

/* Memory outside the heap has been allocated, in a call that returns to `caller`. */
void brg_profiling_sample_block(struct brg_member *member, const void *address, size_t bytes,
                                const void *caller);

/* An allocation is about to fail. */
void brg_profiling_report_exhaustion(struct brg_member *member);
