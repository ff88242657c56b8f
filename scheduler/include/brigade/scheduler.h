/* Runs packets of work on whichever threads are awake. Usable without a heap.
 *
 * A pool owns helper threads. A schedule owns buckets, which hold packets and wait for each other.
 * One pass through all of a schedule's buckets is a round. A worker is any thread that is running
 * the schedule's packets now. Nothing here addresses a packet to a worker.
 *
 * May two calls on one schedule overlap?
 *                        declare  run  submit, work, assist, dismiss, stats  destroy
 *   declare              no       no   only assist and stats                 no
 *   run, expect          no       no   yes                                   no
 * "Declare" is brg_bucket_create, brg_bucket_wait_for and brg_context_set_create; these are for the
 * time between rounds. Calls that take a worker are for the packet that was given that worker.
 * docs/architecture.md argues that no wake-up is lost and no bucket closes early. */
#pragma once

#include <brigade/base.h>

enum {
  BRG_MAX_WORKERS = 256,
  BRG_MAX_BUCKETS = 64,     /* per schedule */
  BRG_MAX_CONTEXT_SETS = 4, /* per schedule */
};

struct brg_pool;
struct brg_schedule;
struct brg_bucket;
struct brg_worker;
struct brg_context_set;
struct brg_policy;

/* ---- Pools ---- */

struct brg_pool_spec {
  unsigned workers;                /* the calling thread and the helpers; 0 means `cpus` */
  unsigned cpus;                   /* 0 means those that the process may use */
  const struct brg_policy *policy; /* NULL means the default; see <brigade/policy.h> */
  const double *parameters;        /* one for each of the policy's; NULL means its defaults */
};

/* A NULL spec means all the defaults, here and for a schedule. */
BRG_API struct brg_pool *brg_pool_create(const struct brg_pool_spec *spec, struct brg_error *error);

/* Returns once the helpers are gone. Destroy the pool's schedules first. */
BRG_API void brg_pool_destroy(struct brg_pool *pool);

/* Starts the helpers now, rather than when they are first wanted, and returns how many there are.
 * A helper that the system refuses only makes rounds slower. */
BRG_API unsigned brg_pool_start(struct brg_pool *pool);

BRG_API unsigned brg_pool_workers(const struct brg_pool *pool);

/* ---- Packets ---- */

union brg_word {
  uintptr_t number;
  void *pointer;
  const void *constant;
};

struct brg_packet;

/* Must outlive its packets. `run` gets a copy of the packet, which it may change. */
struct brg_packet_kind {
  const char *name;
  void (*run)(struct brg_worker *worker, struct brg_packet *packet);
};

/* Queued by value. */
struct brg_packet {
  const struct brg_packet_kind *kind;
  union brg_word words[3];
};

/* ---- Schedules ---- */

struct brg_schedule_spec {
  void *owner; /* for packets, through brg_worker_owner */
  /* Set when rounds run while other threads are stopped. The schedule then never calls malloc or
   * starts a thread in a round, so call brg_pool_start beforehand. */
  bool runs_in_pauses;
};

BRG_API struct brg_schedule *brg_schedule_create(struct brg_pool *pool,
                                                 const struct brg_schedule_spec *spec,
                                                 struct brg_error *error);

/* Drops the packets that have not run. */
BRG_API void brg_schedule_destroy(struct brg_schedule *schedule);

/* Works until the round is over, and returns true; or until only concurrent buckets can go on, and
 * returns false, having opened them. The next call then drains those and continues the round. */
BRG_API bool brg_schedule_run(struct brg_schedule *schedule);

/* Tells the policy how long one worker would take over the next run. Without this, it assumes that
 * a run resembles the last. */
BRG_API void brg_schedule_expect(struct brg_schedule *schedule, uint64_t work_ns);

/* Tells it that help would not speed up the next run, unless that outlasts `alone_ns`. */
BRG_API void brg_schedule_expect_alone(struct brg_schedule *schedule, uint64_t alone_ns);

/* Runs packets of open buckets for about `budget_ns` (at least one, if any can be had), and never
 * waits. Returns whether the open buckets have all drained. */
BRG_API bool brg_schedule_work(struct brg_schedule *schedule, uint64_t budget_ns);

/* For a thread that has to wait anyway. It takes a ticket, checks that it must still wait, and then
 * assists: it runs packets, or sleeps, until the first dismissal since it took the ticket. */
struct brg_ticket {
  uint32_t dismissals;
};
BRG_API struct brg_ticket brg_schedule_ticket(const struct brg_schedule *schedule);
BRG_API void brg_schedule_assist(struct brg_schedule *schedule, struct brg_ticket ticket);
BRG_API void brg_schedule_dismiss(struct brg_schedule *schedule);

/* Totals since the schedule was created. */
struct brg_schedule_stats {
  uint64_t rounds;
  uint64_t packets;
  uint64_t steals;
  uint64_t wakeups;        /* threads woken to work */
  uint64_t futile_wakeups; /* of those, the ones that then ran no packet */
  uint64_t contexts_prepared, contexts_leased, contexts_released;
};
BRG_API struct brg_schedule_stats brg_schedule_stats(const struct brg_schedule *schedule);

/* ---- Buckets ---- */

struct brg_bucket_spec {
  const char *name;           /* must outlive the schedule */
  struct brg_bucket *after;   /* optional: a bucket to wait for */
  struct brg_packet start;    /* optional: queued each time the bucket opens */
  struct brg_packet sentinel; /* optional: runs when it drains, and again if that refilled it */
  bool concurrent;            /* runs between calls of brg_schedule_run */
};

/* The schedule owns the bucket. */
BRG_API struct brg_bucket *brg_bucket_create(struct brg_schedule *schedule,
                                             const struct brg_bucket_spec *spec,
                                             struct brg_error *error);

/* Keeps `bucket` shut in each round until `earlier` has drained. Refuses a cycle. */
BRG_API enum brg_status brg_bucket_wait_for(struct brg_bucket *bucket, struct brg_bucket *earlier,
                                            struct brg_error *error);

/* Queues a packet from any thread. It runs exactly once if this returns BRG_OK, and otherwise
 * (BRG_CLOSED, BRG_NO_MEMORY, or BRG_INVALID for a packet without a kind) never. */
BRG_API __attribute__((warn_unused_result)) enum brg_status brg_submit(struct brg_bucket *bucket,
                                                                       struct brg_packet packet);

/* ---- Inside a packet ---- */

BRG_API void *brg_worker_owner(const struct brg_worker *worker);

/* Queues a packet in the running packet's bucket. Fails only when the system refuses memory. */
BRG_API __attribute__((warn_unused_result)) bool brg_spawn(struct brg_worker *worker,
                                                           const struct brg_packet *packet);

/* Whether no other packet of the schedule can run until this one queues work or ends. The answer
 * holds only while no thread outside the schedule calls brg_submit. */
BRG_API bool brg_worker_is_alone(const struct brg_worker *worker);

enum brg_advice {
  BRG_CARRY_ON,
  BRG_HELP_COMING, /* a worker has been woken: spawn part of the work unless you ask again soon */
  BRG_SHARE,       /* a worker is idle: spawn part of the work */
  BRG_YIELD,       /* this thread must leave: spawn all that remains, and return */
};

/* A long packet asks every few microseconds. If it `can_share`, this may wake a worker. */
BRG_API enum brg_advice brg_worker_advice(struct brg_worker *worker, bool can_share);

struct brg_range {
  uintptr_t from, to;
};

/* Takes the next piece, of at most `step`, off the range [words[0], words[1]) of the running
 * packet. On the way it spawns copies of the packet for parts of the range, as the advice goes:
 *
 *   for (struct brg_range piece; brg_range_next(worker, packet, 64, &piece);) ... */
BRG_API bool brg_range_next(struct brg_worker *worker, struct brg_packet *packet, uintptr_t step,
                            struct brg_range *piece);

/* ---- Leased contexts ---- */

/* A context is scratch state that belongs to the round and passes from worker to worker. Each one
 * that a round uses is prepared once and released once, by any workers. It starts as zeroes. */
struct brg_context_set_spec {
  const char *name; /* must outlive the schedule */
  size_t bytes;
  void (*prepare)(struct brg_worker *worker, void *context);
  void (*release)(struct brg_worker *worker, void *context);
  struct brg_bucket *release_in; /* must wait for every bucket whose packets lease */
};

/* The schedule owns the set. */
BRG_API struct brg_context_set *brg_context_set_create(struct brg_schedule *schedule,
                                                       const struct brg_context_set_spec *spec,
                                                       struct brg_error *error);

/* A prepared context that is the caller's alone until its packet ends. The worker keeps it for its
 * next packets, and returns it when it runs dry. */
BRG_API void *brg_lease(struct brg_worker *worker, struct brg_context_set *set);
