/* A heap: the parts, put together. */
#pragma once

#include <brigade/heap.h>

#include "plans/heap/options.h"
#include "plans/heap/world.h"
#include "plans/pacing/pacer.h"
#include "plans/trace/trace.h"

struct brg_heap {
  struct brg_trace trace; /* first; see brg_trace_of */

  /* Fixed at creation. */
  struct brg_binding binding;
  void *vm;
  struct brg_options options;
  size_t max_object_bytes;
  struct brg_pool *pool;
  bool owns_pool;
  struct brg_schedule *schedule;
  struct brg_bucket *buckets[BRG_HEAP_BUCKETS];
  pthread_key_t member_key; /* the calling thread's mutator */
  bool has_member_key;

  struct brg_world world;
  struct brg_space space;

  /* Under the space's lock. */
  struct brg_pacer pacer;
  struct brg_stats stats;

  /* The requester's, for the packets of the collection that it runs. */
  bool last_resort;
};

static inline struct brg_heap *brg_heap_of(const struct brg_worker *worker) {
  return brg_worker_owner(worker);
}

/* With the space's lock: counts what the mutator has allocated since it last did. */
static inline void brg_heap_publish(struct brg_heap *heap, struct brg_member *member) {
  heap->stats.allocated_bytes += member->allocator.consumed;
  brg_pacer_allocate(&heap->pacer, member->allocator.consumed);
  member->allocator.consumed = 0;
}
