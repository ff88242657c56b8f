/* Marking by threads that are not tracing: a mutator's barrier, and pinning. */
#pragma once

#include "plans/trace/chunks.h"

/* Marks an object where it is and queues its scan: in `*log`, which it replaces as that fills up,
 * or else on the object's card. `log` may be NULL. */
void brg_shade(struct brg_trace *trace, struct brg_chunk **log, brg_ref object);

/* Leaves what the log holds to the background. */
void brg_shade_flush(struct brg_trace *trace, struct brg_chunk **log);
