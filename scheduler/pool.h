/* Helper threads, and the policy that directs them. */
#pragma once

#include <brigade/policy.h>
#include <brigade/scheduler.h>
#include <urcu/list.h>

#include "scheduler/lock.h"
#include "scheduler/parking.h"

/* A short job that belongs to no schedule, and that nobody waits for. */
struct brg_errand {
  void (*run)(const struct brg_errand *errand);
  union brg_word words[3];
};

struct brg_helper {
  _Alignas(BRG_CACHE_LINE) struct brg_waiter waiter;
  /* The schedule that has called this helper. Whoever swaps it out ends that visit. */
  struct brg_schedule *_Atomic caller;
  struct brg_errand errand; /* written by whoever has claimed the helper */
  _Atomic bool has_errand;
  struct brg_pool *pool;
  struct brg_thread thread;
};

struct brg_pool {
  struct cds_list_head link; /* for fork.c */

  /* Fixed at creation. */
  unsigned workers, cpus;
  struct brg_policy_choice choice;
  void *policy_state;
  struct brg_helper *helpers; /* workers - 1 of them */

  struct brg_lock starting;
  _Atomic unsigned started; /* written under `starting` */
  _Atomic bool start_tried;
  _Atomic bool closing;
  /* A helper sets its bit when it parks; whoever clears the bit must wake it. */
  _Alignas(BRG_CACHE_LINE) _Atomic uint64_t idle[BRG_MAX_WORKERS / 64];
};

struct brg_policy_call brg_pool_policy_call(struct brg_pool *pool, uint64_t seed);

/* Counts helpers that have not been started too, if the caller `may_start` them. */
unsigned brg_pool_idle_count(struct brg_pool *pool, bool may_start);

/* Takes an idle helper, which the caller must wake; NULL if there is none. */
struct brg_helper *brg_pool_claim(struct brg_pool *pool, struct brg_policy_call *policy);

/* Starts the helpers, and gives the errand to one that is idle, or else drops it. A schedule that
 * finds the helper away gets it only by a later offer, as if another schedule had had it. */
void brg_pool_send(struct brg_pool *pool, struct brg_errand errand);

/* Withdraws the schedule's calls to helpers that have not answered. */
void brg_pool_revoke(struct brg_pool *pool, struct brg_schedule *schedule);
