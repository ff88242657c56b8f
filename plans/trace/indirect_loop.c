/* The library's own instance of the trace loop, for bindings that cannot compile one. */
#include "plans/trace/marker.h"

static inline void scan_through_pointer(brg_ref object, struct brg_visitor *visitor) {
  brg_marker_of(visitor)->trace->binding->scan(object, visitor);
}

#define BRG_SCAN scan_through_pointer
#define BRG_TRACE_LOOP trace_loop
#include <brigade/trace_loop.h>

void brg_trace_loop_indirect(struct brg_tracer *tracer) { trace_loop(tracer); }
