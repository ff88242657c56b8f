/* A program's own part in a trace. Any thread may make these calls; see docs/tracing.md. */
#pragma once

#include <brigade/base.h>

/* What the heap option `trace=on` does: lets LTTng sessions record this process from now on. If
 * they cannot, the first call says why on standard error. Returns whether the provider is loaded.
 * Not for pauses. */
BRG_API bool brg_tracing_enable(void);

/* Mark a stretch of the calling thread's time. Spans nest. They cost a call when nobody listens,
 * and may be used in packets. `name` need only last for the call. */
BRG_API void brg_span_begin(const char *name);
BRG_API void brg_span_end(const char *name);
