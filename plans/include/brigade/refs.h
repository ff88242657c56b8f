/* Weak references, ephemerons, finalizers and identity hashes. None of these calls is a safepoint,
 * except brg_run_finalizers. */
#pragma once

#include <brigade/mutator.h>
#include <brigade/visit.h>

/* Keeps `value` alive for as long as something else keeps `key` alive; then both turn NULL, before
 * any finalizer runs. Without a value it is a weak reference.
 *
 * Embed it in a heap object, alone or in an array. Zeroes are an empty one. Touch it only through
 * the calls below, and do not copy it. */
struct brg_ephemeron {
  brg_ref key, value;
  struct brg_ephemeron *link;
};

/* For the holder's scan. An array of them is visited as brg_ephemerons. */
BRG_API void brg_visit_ephemeron(struct brg_visitor *visitor, struct brg_ephemeron *ephemeron);
BRG_API const struct brg_element brg_ephemerons;

/* Call with any reference taken from a place that roots and scans do not visit, such as a table
 * that a VM's own bucket sweeps, before using it. A trace that is under way then keeps it. */
BRG_INLINE brg_ref brg_weak_read(struct brg_mutator *mutator, brg_ref ref) {
  if (BRG_UNLIKELY(mutator->barrier_span == 0)) brg_write_barrier_slow(mutator, NULL, NULL, ref);
  return ref;
}

/* The loads pair with brg_store. */
BRG_INLINE brg_ref brg_ephemeron_key(struct brg_mutator *mutator,
                                     const struct brg_ephemeron *ephemeron) {
  return brg_weak_read(mutator, __atomic_load_n(&ephemeron->key, __ATOMIC_ACQUIRE));
}

BRG_INLINE brg_ref brg_ephemeron_value(struct brg_mutator *mutator,
                                       const struct brg_ephemeron *ephemeron) {
  return brg_weak_read(mutator, __atomic_load_n(&ephemeron->value, __ATOMIC_ACQUIRE));
}

/* A key outside the heap never dies. Without a key there is no value. */
BRG_INLINE void brg_ephemeron_set(struct brg_mutator *mutator, brg_ref holder,
                                  struct brg_ephemeron *ephemeron, brg_ref key, brg_ref value) {
  brg_store(mutator, holder, &ephemeron->value, key ? value : NULL);
  brg_store(mutator, holder, &ephemeron->key, key);
}

struct brg_finalizer {
  /* Gets the object, intact with all that it reaches. It may keep the object. It may allocate,
   * but `ref` is not a root: put it in one first. */
  void (*run)(struct brg_mutator *mutator, brg_ref ref, void *data);
  void *data; /* not traced */
  /* Finalizable objects that this one reaches, itself aside, wait for a later collection. A longer
   * cycle of ordered objects is never finalized. */
  bool ordered;
};

/* The finalizer becomes due, once, when a collection finds the object unreachable. */
BRG_API __attribute__((warn_unused_result)) enum brg_status brg_finalize(
    struct brg_mutator *mutator, brg_ref ref, struct brg_finalizer finalizer);

/* Any thread may ask; the after_resume hook is a good place. */
BRG_API size_t brg_finalizers_due(const struct brg_heap *heap);

/* Runs those that are due, on this thread, and returns how many. Several threads may at once. */
BRG_API size_t brg_run_finalizers(struct brg_mutator *mutator);

/* Well mixed, and the same for the object's whole life. 0 only if the system refuses memory. */
BRG_API uint64_t brg_identity_hash(struct brg_mutator *mutator, brg_ref ref);
