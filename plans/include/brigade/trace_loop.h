/* Compiles the trace loop around a binding's scan function:
 *
 *   #define BRG_SCAN my_scan
 *   #define BRG_TRACE_LOOP my_trace_loop
 *   #include <brigade/trace_loop.h>
 *
 * This defines the static function `my_trace_loop`, for the `trace_loop` of struct brg_binding. */
#include <brigade/visit.h>

#if defined(BRG_SCAN) && defined(BRG_TRACE_LOOP)

/* Scans a few microseconds' worth of objects, depth first. One that lies near the last is in the
 * cache, or on its way there; any other waits in the ring while it is fetched. */
__attribute__((flatten)) static void BRG_TRACE_LOOP(struct brg_tracer *tracer) {
  struct brg_visitor visitor = tracer->visitor;
  visitor.tracer = tracer;
  brg_ref *const bottom = tracer->bottom;
  uintptr_t last = 0;
  intptr_t drift = 0;
  size_t ring_before = tracer->ring_in;
  for (int fuel = 2048; fuel > 0; fuel--) {
    brg_ref ref;
    if (BRG_LIKELY(visitor.top != bottom)) {
      ref = *--visitor.top;
      if (BRG_LIKELY(brg_are_near((uintptr_t)ref, last, 4096))) {
        drift += (intptr_t)((uintptr_t)ref - last);
        brg_prefetch_around(ref);
      } else {
        brg_prefetch_run(tracer, ref);
        brg_ref *place = &tracer->ring[tracer->ring_in++ % BRG_PREFETCH_DEPTH];
        brg_ref oldest = *place;
        *place = ref;
        if (tracer->ring_in - tracer->ring_out <= BRG_PREFETCH_DEPTH) continue;
        tracer->ring_out++;
        ref = oldest;
      }
    } else if (tracer->ring_in - tracer->ring_out < BRG_PREFETCH_DEPTH / 2 &&
               brg_mark_delayed(&visitor)) {
      continue;
    } else if (tracer->ring_out != tracer->ring_in) {
      ref = tracer->ring[tracer->ring_out++ % BRG_PREFETCH_DEPTH];
    } else {
      break;
    }
    last = (uintptr_t)ref;
    BRG_SCAN(ref, &visitor);
  }
  brg_merge_visitor(&tracer->visitor, &visitor);
  brg_learn_runs(tracer, drift, tracer->ring_in - ring_before);
}

#undef BRG_SCAN
#undef BRG_TRACE_LOOP
#endif
