/* A VM's own buckets, and what their packets may ask of a collection. */
#include "plans/heap/buckets.h"
#include "plans/trace/marker.h"
#include "scheduler/bucket.h"
#include "scheduler/worker.h"

struct brg_bucket *brg_heap_add_bucket(struct brg_heap *heap, enum brg_heap_bucket after,
                                       struct brg_packet start, struct brg_error *error) {
  if (!start.kind || (unsigned)after >= BRG_BUCKET_RELEASE) {
    brg_fail(error, BRG_INVALID,
             "a heap's bucket needs a packet with a kind, and a place before BRG_BUCKET_RELEASE");
    return NULL;
  }
  struct brg_bucket_spec spec = {start.kind->name, .start = start};
  return brg_buckets_insert(heap, after, spec, error);
}

/* Outside these bounds the marks belong to no trace, and a table would silently lose live objects
 * or keep dead ones. The order is checked rather than the moment, so no timing hides the fault. */
static void check_order(struct brg_worker *worker, const char *call) {
  struct brg_bucket *const *built_in = brg_heap_of(worker)->buckets;
  const struct brg_bucket *bucket = worker->bucket;
  bool early = !(bucket->earlier & built_in[BRG_BUCKET_PREPARE]->bit);
  if (BRG_LIKELY(!early && built_in[BRG_BUCKET_RELEASE]->earlier & bucket->bit)) return;
  brg_report("bucket '%s' calls %s, but may run %s; declare it with brg_heap_add_bucket",
             bucket->name, call, early ? "before the trace" : "after the dead are reclaimed");
  brg_broken("heap.bucket-order");
}

void brg_trace_roots(struct brg_worker *worker,
                     void (*roots)(void *data, struct brg_visitor *visitor), void *data) {
  check_order(worker, __func__);
  struct brg_marker *marker = brg_marker_begin(worker);
  roots(data, &marker->tracer.visitor);
  brg_marker_finish(marker);
}

brg_ref brg_survivor(struct brg_worker *worker, brg_ref object) {
  check_order(worker, __func__);
  return brg_trace_survivor(brg_trace_of(worker), object);
}
