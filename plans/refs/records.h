/* A growing array of records about objects, which a collection checks in parallel. A nursery
 * collection checks only those added since the last. Running mutators hold the lock. */
#pragma once

#include <brigade/refs.h>
#include <brigade/scheduler.h>

#include "scheduler/lock.h"

struct brg_record {
  brg_ref object;
  union {
    struct {
      void (*run)(struct brg_mutator *mutator, brg_ref ref, void *data);
      void *data;
    };
    uint64_t hash;
  };
  bool ordered;
  bool dead; /* as last checked */
};

struct brg_records {
  struct brg_lock lock;
  struct brg_record *all;
  size_t old, count, capacity;             /* [old, count) are young */
  _Atomic bool any_dead, any_ordered_dead; /* relaxed: the sentinel reads them */
};

/* Makes room for one more, or gives back memory if most is unused. */
bool brg_records_make_room(struct brg_records *records);

/* From a sentinel: spawns the check of [from, count), which updates each survivor's address and
 * flags the others. Returns whether there are any to check. */
bool brg_records_check(struct brg_worker *worker, struct brg_records *records, size_t from);

void brg_records_destroy(struct brg_records *records);
