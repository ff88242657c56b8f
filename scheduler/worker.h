/* A seat at a schedule, and the loop of the thread that sits in it. The deque belongs to the seat:
 * what a thread leaves there can be stolen, and passes to the next thread that sits down. */
#pragma once

#include <brigade/policy.h>

#include "scheduler/deque.h"

enum brg_role {
  BRG_RUNNER, /* in brg_schedule_run: stays until the stage ends */
  BRG_HELPER, /* a thread of the pool */
  BRG_GUEST,  /* in brg_schedule_assist: stays until dismissed */
  BRG_PAYER,  /* in brg_schedule_work: stays for a budget */
};

/* One thread's stay at a schedule. */
struct brg_shift {
  enum brg_role role;
  struct brg_ticket ticket; /* a guest's */
  uint64_t deadline_ns;     /* a payer's */
  uint64_t packets;         /* run since it last woke */
  bool was_called;
};

/* While chances to wake somebody come faster than is worth asking the policy, some are skipped. */
struct brg_throttle {
  unsigned to_skip, interval;
  uint64_t last_ns;
};

/* Zeroes are a free seat. All but `taken`, `stats` and the deque are the seated thread's alone. */
struct brg_worker {
  struct brg_deque deque;
  _Alignas(BRG_CACHE_LINE) _Atomic bool taken;
  struct brg_schedule *schedule;
  unsigned seat;
  struct brg_shift *shift;
  struct brg_policy_call policy;

  /* Claims on `bucket` that no packet is using. An ended packet's claim is kept for the next that
   * is spawned, so the shared count is touched only when the worker runs dry or changes bucket. */
  struct brg_bucket *bucket;
  uint64_t spare_claims;

  uint64_t leased_sets; /* a bit for each context set */
  unsigned leases[BRG_MAX_CONTEXT_SETS];

  /* Apart, so that a quick burst of spawns does not silence the long packets that follow. */
  struct brg_throttle after_spawns, before_packets;

  struct {
    _Atomic uint64_t packets, steals, contexts_prepared, contexts_leased, contexts_released;
  } stats;
};

/* NULL if no seat is free. The first seat is kept from helpers and guests. */
struct brg_worker *brg_worker_sit(struct brg_schedule *schedule, struct brg_shift *shift);
void brg_worker_rise(struct brg_worker *worker);

/* Runs packets until the shift is over, or none has turned up for as long as the policy spins. */
void brg_worker_work(struct brg_worker *worker);

/* Sits, works and rises. Returns whether there was a seat. */
bool brg_work_shift(struct brg_schedule *schedule, struct brg_shift *shift);

/* Queues a start, sentinel or release packet, whose claim exists already. Room is kept for it. */
void brg_worker_push_own(struct brg_worker *worker, struct brg_bucket *bucket,
                         const struct brg_packet *packet);

/* For a running packet: takes over the newest of its worker's queued packets, if that is of this
 * kind and bucket. It is then the caller's to do. */
bool brg_worker_take_back(struct brg_worker *worker, const struct brg_packet_kind *kind,
                          struct brg_packet *packet);
