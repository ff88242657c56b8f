/* A heap: the parts, put together. */
#pragma once

#include <brigade/heap.h>

#include "plans/heap/cycle.h"
#include "plans/heap/world.h"
#include "plans/options/options.h"
#include "plans/pacing/pacer.h"
#include "plans/pacing/teamwork.h"
#include "plans/refs/finalizers.h"
#include "plans/refs/hashes.h"
#include "plans/roots/handles.h"
#include "plans/trace/trace.h"

struct brg_heap {
  struct brg_trace trace; /* first; see brg_trace_of */

  /* Fixed at creation. */
  struct brg_binding binding;
  void *vm;
  struct brg_options options;
  bool may_move;
  size_t max_object_bytes;
  struct brg_pool *pool;
  bool owns_pool;
  struct brg_schedule *schedule;
  struct brg_bucket *buckets[BRG_HEAP_BUCKETS];
  struct brg_profile *profile; /* NULL unless the option is set */

  /* Each of these has rules of its own. */
  _Alignas(BRG_CACHE_LINE) struct cds_list_head link; /* among the process's heaps; see fork.h */

  struct brg_world world;
  struct brg_space space;
  struct brg_cycle cycle;

  struct brg_handles handles, pins;
  struct brg_root_ranges ranges;
  struct brg_finalizers finalizers;
  struct brg_hashes hashes;

  /* Relaxed: a pause orders a running mutator's change before the collection that reads it. */
  _Atomic unsigned disablers; /* mutators that have disabled collection */
  _Atomic unsigned holds;     /* by brg_hold_collection */
  _Atomic unsigned starved;   /* mutators that found the heap full while it could not collect */

  /* Under the space's lock. */
  struct brg_pacer pacer;
  struct brg_stats stats;

  /* The requester's, and its packets'. */
  struct brg_teamwork teamwork[2]; /* of nursery collections, and of full ones */
  bool last_resort;
  bool pinned;                /* the pinning roots were visited before blocks were condemned */
  uint64_t stranded_before;   /* see struct brg_occupancy */
  bool tight;                 /* the last collection left less than min-free */
  unsigned tight_collections; /* full ones in a pause, since it was last not tight */
};

/* Whether collections are to be concurrent. A tight heap has no room to mark beside allocation. */
static inline bool brg_heap_runs_cycles(const struct brg_heap *heap) {
  return heap->cycle.schedule && !heap->tight;
}

static inline struct brg_heap *brg_heap_of(const struct brg_worker *worker) {
  return brg_worker_owner(worker);
}

/* With the space's lock: counts what the mutator has allocated since it last did. */
static inline void brg_heap_publish(struct brg_heap *heap, struct brg_member *member) {
  uint64_t bytes = member->allocator.consumed;
  member->allocator.consumed = 0;
  heap->stats.allocated_bytes += bytes;
  brg_pacer_allocate(&heap->pacer, bytes, brg_ramps_suspend(&member->ramps, &heap->stats, bytes));
}

/* With the space's lock: takes back all that the mutator holds. */
static inline void brg_heap_retire(struct brg_heap *heap, struct brg_member *member) {
  brg_allocator_retire(&member->allocator, &heap->space);
  brg_heap_publish(heap, member);
}

/* The same for every mutator, with the world stopped. */
static inline void brg_heap_retire_all(struct brg_heap *heap) {
  struct brg_member *member;
  cds_list_for_each_entry (member, &heap->world.members, link) brg_heap_retire(heap, member);
}
