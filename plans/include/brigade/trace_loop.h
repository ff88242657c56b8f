/* Compiles the trace loop around a binding's scan function:
 *
 *   #define BRG_SCAN my_scan
 *   #define BRG_TRACE_LOOP my_trace_loop
 *   #include <brigade/trace_loop.h>
 *
 * This defines the static function `my_trace_loop`, for the `trace_loop` of struct brg_binding. */
#include <brigade/visit.h>

#if defined(BRG_SCAN) && defined(BRG_TRACE_LOOP)

#define BRG_SCAN_IN_BATCHES()                         \
  do {                                                \
    brg_ref ref = *--visitor.top;                     \
    brg_prefetch_object(visitor.top[-BRG_LOOKAHEAD]); \
    BRG_SCAN(ref, &visitor);                          \
  } while (brg_goes_on(tracer, &visitor, --fuel))

/* Scans objects off the stack, which is not empty, for as long as the tracer allows. The scan is
 * compiled three times, so that the visitor's flags are constants where that pays. */
__attribute__((flatten)) static void BRG_TRACE_LOOP(struct brg_tracer *tracer) {
  struct brg_visitor visitor = tracer->visitor;
  visitor.tracer = tracer;
  visitor.held_index = BRG_NO_WORD;
  visitor.held_marks = visitor.held_before = 0;
  size_t fuel = tracer->fuel;
  if (!visitor.defers_all) {
    do {
      brg_ref ref = *--visitor.top;
      brg_prefetch_around(ref);
      BRG_SCAN(ref, &visitor);
    } while (brg_goes_on(tracer, &visitor, --fuel));
  } else if (visitor.moving) { /* NOLINT(bugprone-branch-clone): compiled for each value */
    BRG_SCAN_IN_BATCHES();
  } else {
    BRG_SCAN_IN_BATCHES();
  }
  brg_merge_visitor(&tracer->visitor, &visitor);
  tracer->fuel = fuel;
}

#undef BRG_SCAN_IN_BATCHES
#undef BRG_SCAN
#undef BRG_TRACE_LOOP
#endif
