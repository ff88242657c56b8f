/* Finalizers. They are the binding's own, as a client replaces and removes them by object, and
 * keeps their data in the heap. */
#pragma once

#include <brigade/scheduler.h>
#include <brigade/visit.h>
#include <stdatomic.h>

/* Visits each finalizer's data, and the objects whose finalizers are due. */
void finalizers_visit(struct brg_visitor *visitor);

/* Each starts a bucket, in this order. The first marks what dead objects with ordered finalizers
 * reach. The second makes due the finalizers of objects that are still dead, and revives them. The
 * third does that for the finalizers that wait even for those objects. */
void finalizers_order(struct brg_worker *worker, struct brg_packet *packet);
void finalizers_queue(struct brg_worker *worker, struct brg_packet *packet);
void finalizers_queue_last(struct brg_worker *worker, struct brg_packet *packet);

extern atomic_bool finalizers_want_attention;
void finalizers_run_or_notify(void);

/* Runs those that are due, or tells a client that wants to run them itself. */
static inline void finalizers_attend(void) {
  /* Relaxed: a hint. */
  if (BRG_UNLIKELY(atomic_load_explicit(&finalizers_want_attention, memory_order_relaxed)))
    finalizers_run_or_notify();
}
