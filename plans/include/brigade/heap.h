/* A heap's life, options and statistics. Any thread may make these calls, attached or not. Creating
 * or destroying a heap is, like fork(), a safepoint at the other heaps that the thread is attached
 * to. */
#pragma once

#include <brigade/binding.h>
#include <brigade/plan.h>
#include <brigade/scheduler.h>

/* Options are text, such as "plan=semispace,heap-max=1G". `options` beats the environment variable
 * BRIGADE_OPTIONS, which beats `defaults`. */
struct brg_heap_spec {
  const struct brg_binding *binding; /* copied */
  void *vm;                          /* for the binding's callbacks */
  const char *options;
  const char *defaults;
  const struct brg_plan *plan; /* optional: what `plan=auto` means; must outlive the heap */
  struct brg_pool *pool; /* optional: helpers shared with other heaps, for `workers` and `policy` */
};

BRG_API struct brg_heap *brg_heap_create_for_abi(unsigned abi, const struct brg_heap_spec *spec,
                                                 struct brg_error *error);

/* NULL on failure. */
BRG_INLINE struct brg_heap *brg_heap_create(const struct brg_heap_spec *spec,
                                            struct brg_error *error) {
  return brg_heap_create_for_abi(BRG_ABI, spec, error);
}

/* Frees every object, and returns once the heap's threads are gone. Other threads must have
 * detached; the caller is detached for it. */
BRG_API void brg_heap_destroy(struct brg_heap *heap);

BRG_API void *brg_heap_vm(const struct brg_heap *heap);

/* The addresses that objects can ever have, for compressing references. They span at most four
 * times heap-max, in whole 2 MiB. */
BRG_API struct brg_range brg_heap_addresses(const struct brg_heap *heap);

/* ---- Options ---- */

struct brg_option_info {
  const char *name;
  const char *values;
  const char *initial;
  const char *summary;
};

/* NULL past the last option. */
BRG_API const struct brg_option_info *brg_option_at(size_t index);

struct brg_option_value {
  char text[256];
};

/* The value in force, with `auto` resolved. */
BRG_API enum brg_status brg_heap_option(const struct brg_heap *heap, const char *name,
                                        struct brg_option_value *value, struct brg_error *error);

/* ---- Statistics ---- */

enum { BRG_PAUSE_BINS = 40 };

struct brg_stats {
  /* In whole cells. It never falls; it trails by the blocks that mutators are still filling, and is
   * exact in a pause and once they have all detached. */
  uint64_t allocated_bytes;
  uint64_t suspended_bytes, resumed_bytes; /* of allocation, on the heap and off it */
  uint64_t external_bytes;                 /* reported, and not yet freed */
  uint64_t heap_bytes; /* what heap-max bounds: resident pages and side tables */

  /* As of the last collection. After a nursery collection, all old objects count as live. */
  uint64_t live_bytes, live_objects;

  uint64_t collections, full_collections;
  uint64_t concurrent_collections, fell_behind; /* of the latter, marking had to end in a pause */
  uint64_t slices, slice_ns;                    /* of marking done by mutators */
  uint64_t moved_bytes;

  /* A pause lasts from the stop request to the resume, and holds any number of collections. */
  uint64_t pauses, paused_ns, longest_pause_ns;
  uint64_t safepoint_ns; /* the part of paused_ns spent waiting for mutators to stop */
  uint64_t pause_histogram[BRG_PAUSE_BINS]; /* bin i counts pauses of 2^i to 2^(i+1) ns */
};

BRG_API struct brg_stats brg_heap_stats(struct brg_heap *heap);

/* ---- A VM's own work in a collection ---- */

/* The built-in buckets, in order. */
enum brg_heap_bucket {
  BRG_BUCKET_PREPARE,  /* nothing has been marked or moved yet */
  BRG_BUCKET_TRACE,    /* marks all that the roots reach */
  BRG_BUCKET_WEAK,     /* follows ephemerons, and clears those whose keys are dead */
  BRG_BUCKET_FINALIZE, /* revives the dead objects that have finalizers */
  BRG_BUCKET_RELEASE,  /* reclaims the rest */
  BRG_HEAP_BUCKETS,
};

/* Each collection is one round of this schedule. Declare buckets on it, between the built-in ones,
 * while no other thread can start a collection. */
BRG_API struct brg_schedule *brg_heap_schedule(struct brg_heap *heap);
BRG_API struct brg_bucket *brg_heap_bucket(struct brg_heap *heap, enum brg_heap_bucket which);

/* Declares a bucket between `after` and the next built-in one, in which each collection runs
 * `start`. It has the name of the packet's kind. NULL on failure. */
BRG_API struct brg_bucket *brg_heap_add_bucket(struct brg_heap *heap, enum brg_heap_bucket after,
                                               struct brg_packet start, struct brg_error *error);

/* For packets of a bucket between BRG_BUCKET_PREPARE and BRG_BUCKET_WEAK: keeps alive what `roots`
 * visits. All that it reaches is marked by the time the bucket drains; until then brg_survivor may
 * miss even what has been visited. Calls do not nest. */
BRG_API void brg_trace_roots(struct brg_worker *worker,
                             void (*roots)(void *data, struct brg_visitor *visitor), void *data);

/* For packets of a bucket between BRG_BUCKET_PREPARE and BRG_BUCKET_RELEASE; any other aborts.
 * Where the object is now, or NULL if the trace has not reached it. To sweep a weak table, ask
 * after BRG_BUCKET_WEAK or after BRG_BUCKET_FINALIZE. */
BRG_API brg_ref brg_survivor(struct brg_worker *worker, brg_ref object);
