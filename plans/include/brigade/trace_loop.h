/* Compiles the trace loop around a binding's scan function:
 *
 *   #define BRG_SCAN my_scan
 *   #define BRG_TRACE_LOOP my_trace_loop
 *   #include <brigade/trace_loop.h>
 *
 * This defines the static function `my_trace_loop`, for the `trace_loop` of struct brg_binding. */
#include <brigade/visit.h>

#if defined(BRG_SCAN) && defined(BRG_TRACE_LOOP)

/* Scans objects off the stack until it is empty, the batch is ready, or the fuel is spent. The scan
 * is compiled twice, once for each value of `defers_all`. */
__attribute__((flatten)) static void BRG_TRACE_LOOP(struct brg_tracer *tracer) {
  struct brg_visitor visitor = tracer->visitor;
  visitor.tracer = tracer;
  visitor.held_index = BRG_NO_WORD;
  visitor.held_marks = visitor.held_before = 0;
  intptr_t fuel = tracer->fuel;
  if (visitor.defers_all) {
    brg_ref *const bottom = tracer->bottom;
    uintptr_t *const batch_end = tracer->batch_end;
    for (; fuel > 0 && visitor.top != bottom && visitor.deferred < batch_end; fuel--) {
      brg_ref ref = *--visitor.top;
      brg_prefetch_object(visitor.top[-BRG_MAX_LOOKAHEAD]);
      BRG_SCAN(ref, &visitor);
    }
  } else {
    uintptr_t first = 0, last = 0; /* of the run */
    for (; fuel > 0; fuel--) {
      if (BRG_UNLIKELY(visitor.top <= visitor.cold)) {
        if (visitor.top == tracer->bottom || visitor.deferred >= tracer->batch_end) break;
        visitor.cold = visitor.top - 1;
        brg_prefetch_run(tracer, visitor.cold[-tracer->lookahead]);
        tracer->runs += first != 0;
        tracer->drift += first ? (intptr_t)(last - first) : 0;
        first = (uintptr_t)*visitor.cold;
      }
      brg_ref ref = *--visitor.top;
      last = (uintptr_t)ref;
      brg_prefetch_around(ref);
      BRG_SCAN(ref, &visitor);
    }
  }
  brg_merge_visitor(&tracer->visitor, &visitor);
  tracer->fuel = fuel;
}

#undef BRG_SCAN
#undef BRG_TRACE_LOOP
#endif
