/* A schedule: its buckets, its seats, and the progress of the round. */
#pragma once

#include <urcu/list.h>

#include "probes/probe.h"
#include "scheduler/inbox.h"
#include "scheduler/parking.h"

struct brg_schedule {
  struct cds_list_head link; /* for fork.c */

  /* These change only between rounds. */
  struct brg_pool *pool;
  void *owner;
  bool runs_in_pauses;
  struct brg_probe_source source;
  struct brg_worker *seats; /* pool->workers of them */
  unsigned bucket_count, context_set_count;
  unsigned last_stage; /* even */
  struct brg_bucket *buckets[BRG_MAX_BUCKETS];
  struct brg_context_set *context_sets[BRG_MAX_CONTEXT_SETS];

  /* The runner's. Between calls of brg_schedule_run, the stage is 0 or odd. */
  unsigned stage;
  uint64_t next_expected_ns, next_alone_ns;

  /* Written about once a stage. */
  _Alignas(BRG_CACHE_LINE) _Atomic uint64_t undrained; /* a mask of the stage's buckets */
  _Atomic uint64_t began_ns, expected_ns, alone_ns, rounds;
  _Atomic bool concurrent;     /* the stage; a hint */
  _Atomic bool abandoned;      /* being destroyed, perhaps in a concurrent stage */
  _Atomic unsigned seats_used; /* seats [0, seats_used) have ever been taken */

  _Alignas(BRG_CACHE_LINE) _Atomic unsigned seated, peak_seated, searching;
  _Atomic unsigned visitors; /* helpers that were called and have not left */
  _Alignas(BRG_CACHE_LINE) struct brg_parking parking;
  _Alignas(BRG_CACHE_LINE) struct brg_inbox ready;
  _Alignas(BRG_CACHE_LINE) struct brg_batch_store batches;
};

static inline bool brg_schedule_stage_ended(const struct brg_schedule *schedule) {
  /* Pairs with announce_drained in bucket.c: all that the stage's packets did is visible. */
  return brg_load_acquire(&schedule->undrained) == 0;
}

/* Whether any packet is queued in an open bucket. */
bool brg_schedule_has_work(struct brg_schedule *schedule);

/* A visit keeps the schedule from being destroyed under a helper that arrives late. */
static inline void brg_schedule_begin_visit(struct brg_schedule *schedule) {
  brg_add_relaxed(&schedule->visitors, 1); /* the caller itself keeps the schedule alive */
}
static inline void brg_schedule_end_visit(struct brg_schedule *schedule) {
  brg_sub_acq_rel(&schedule->visitors, 1); /* pairs with brg_schedule_destroy */
}

/* Checks that `name`, which refers to the bucket `related`, may be declared now. */
enum brg_status brg_schedule_may_declare(const struct brg_schedule *schedule, const char *name,
                                         const struct brg_bucket *related, struct brg_error *error);
