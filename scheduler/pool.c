#include "scheduler/pool.h"

#include <stdio.h>
#include <stdlib.h>

#include "scheduler/fork.h"
#include "scheduler/machine.h"
#include "scheduler/policies/choice.h"
#include "scheduler/schedule.h"
#include "scheduler/support.h"
#include "scheduler/worker.h"

struct brg_pool *brg_pool_create(const struct brg_pool_spec *spec, struct brg_error *error) {
  static const struct brg_pool_spec defaults;
  if (!spec) spec = &defaults;
  if (spec->workers > BRG_MAX_WORKERS) {
    brg_fail(error, BRG_INVALID, "workers: %u is over the limit of %d", spec->workers,
             BRG_MAX_WORKERS);
    return NULL;
  }
  struct brg_pool *pool = brg_allocate_lines(1, sizeof *pool, error);
  if (!pool) return NULL;
  pool->cpus = spec->cpus ? spec->cpus : brg_machine_cpus();
  pool->workers = spec->workers ? spec->workers : (unsigned)brg_min(pool->cpus, BRG_MAX_WORKERS);
  if (brg_policy_choose(spec->policy ? spec->policy : &brg_policy_adaptive, spec->parameters,
                        &pool->choice, error) == BRG_OK) {
    pool->policy_state = brg_allocate_lines(1, pool->choice.policy->state_bytes, error);
    pool->helpers = brg_allocate_lines(pool->workers - 1, sizeof *pool->helpers, error);
    if (pool->policy_state && pool->helpers && brg_fork_watch_pool(pool, error) == BRG_OK)
      return pool;
  }
  brg_pool_destroy(pool);
  return NULL;
}

void brg_pool_destroy(struct brg_pool *pool) {
  if (!pool) return;
  brg_store_relaxed(&pool->closing, true); /* each helper's sleeper orders it */
  unsigned started = brg_load_relaxed(&pool->started);
  for (unsigned i = 0; i < started; i++) {
    struct brg_sleeper *sleeper = &pool->helpers[i].waiter.sleeper;
    if (brg_sleeper_claim(sleeper)) brg_futex_wake(&sleeper->state);
  }
  for (unsigned i = 0; i < started; i++) brg_thread_join(&pool->helpers[i].thread);
  brg_fork_forget_pool(pool);
  free(pool->helpers);
  free(pool->policy_state);
  free(pool);
}

unsigned brg_pool_workers(const struct brg_pool *pool) { return pool->workers; }

struct brg_policy_call brg_pool_policy_call(struct brg_pool *pool, uint64_t seed) {
  return (struct brg_policy_call){pool->policy_state, pool->choice.parameters,
                                  seed * 0x9e3779b97f4a7c15};
}

static void become_idle(struct brg_helper *helper) {
  size_t index = (size_t)(helper - helper->pool->helpers);
  /* Pairs with try_claim, and with the read in brg_parking_work_left. */
  brg_or_acq_rel(&helper->pool->idle[index / 64], brg_bit(index));
}

static bool seems_idle(struct brg_pool *pool, size_t index) {
  return brg_load_relaxed(&pool->idle[index / 64]) & brg_bit(index); /* a hint */
}

static bool try_claim(struct brg_pool *pool, size_t index) {
  /* Pairs with become_idle. */
  return brg_and_acq_rel(&pool->idle[index / 64], ~brg_bit(index)) & brg_bit(index);
}

/* Works for the schedule until it has nothing to offer, and returns announced and idle. */
static void visit(struct brg_helper *helper, struct brg_schedule *schedule) {
  struct brg_pool *pool = helper->pool;
  struct brg_shift shift = {.role = BRG_HELPER};
  brg_parking_arrive(schedule, &helper->waiter, &shift);
  bool had_seat;
  do {
    had_seat = brg_work_shift(schedule, &shift);
    brg_sleeper_announce(&helper->waiter.sleeper);
    become_idle(helper);
    /* Work queued from outside just now may have found no idle helper to call. */
  } while (had_seat && !brg_load_relaxed(&schedule->abandoned) && brg_schedule_has_work(schedule) &&
           try_claim(pool, (size_t)(helper - pool->helpers)));
  brg_parking_depart(schedule, &shift);
  brg_schedule_end_visit(schedule);
}

static void run_errand(struct brg_helper *helper) {
  if (!brg_swap_acq_rel(&helper->has_errand, false)) return; /* pairs with brg_pool_send */
  if (brg_is_on_callers_cpu(&helper->waiter)) brg_leave_cpu();
  helper->errand.run(&helper->errand);
}

static void *helper_main(void *argument) {
  brg_probe_prepare_thread();
  struct brg_helper *helper = argument;
  struct brg_sleeper *sleeper = &helper->waiter.sleeper;
  brg_store_relaxed(&sleeper->thread, brg_thread_id());
  /* Relaxed: brg_pool_destroy sets `closing` before it claims the sleeper. */
  while (!brg_load_relaxed(&helper->pool->closing)) {
    brg_sleeper_wait(sleeper);
    /* Pairs with call_helper in parking.c. */
    struct brg_schedule *schedule = brg_swap_acq_rel(&helper->caller, NULL);
    if (schedule) {
      visit(helper, schedule);
    } else {
      run_errand(helper);
      brg_sleeper_announce(sleeper);
      become_idle(helper);
    }
  }
  return NULL;
}

/* A new helper is idle from the first, so a call need not wait for its thread to run. */
static bool start_helper(struct brg_pool *pool, unsigned index) {
  struct brg_helper *helper = &pool->helpers[index];
  helper->pool = pool;
  brg_store_relaxed(&helper->waiter.sleeper.state, BRG_ASLEEP); /* the thread's start orders it */
  char name[24];
  (void)snprintf(name, sizeof name, "brigade-%u", index + 1);
  if (!brg_thread_start(&helper->thread, name, helper_main, helper)) return false;
  become_idle(helper);
  return true;
}

unsigned brg_pool_start(struct brg_pool *pool) {
  /* Relaxed: both are written under the lock, and are hints outside it. */
  unsigned started = brg_load_relaxed(&pool->started);
  if (started == pool->workers - 1) return started;
  brg_lock(&pool->starting);
  started = brg_load_relaxed(&pool->started);
  while (started < pool->workers - 1 && start_helper(pool, started)) started++;
  brg_store_relaxed(&pool->started, started);
  brg_store_relaxed(&pool->start_tried, true);
  brg_unlock(&pool->starting);
  return started;
}

unsigned brg_pool_idle_count(struct brg_pool *pool, bool may_start) {
  /* Relaxed throughout: the count is a hint. */
  if (may_start && !brg_load_relaxed(&pool->start_tried)) return pool->workers - 1;
  unsigned count = 0;
  for (size_t word = 0; word * 64 < pool->workers - 1; word++)
    count += (unsigned)__builtin_popcountll(brg_load_relaxed(&pool->idle[word]));
  return count;
}

struct brg_helper *brg_pool_claim(struct brg_pool *pool, struct brg_policy_call *policy) {
  unsigned helpers = pool->workers - 1;
  if (helpers == 0) return NULL;
  size_t first =
      pool->choice.policy->first_helper ? pool->choice.policy->first_helper(policy, helpers) : 0;
  /* After a lost race, pass over a few: its other losers would all try the next one. */
  for (size_t i = 0, to_pass = 0, losses = 0; i < helpers; i++) {
    size_t index = (first + i) % helpers;
    if (!seems_idle(pool, index)) continue;
    if (to_pass > 0) {
      to_pass--;
      continue;
    }
    if (try_claim(pool, index)) return &pool->helpers[index];
    to_pass = brg_policy_random(policy) % (4U << brg_min(losses++, 4));
  }
  return NULL;
}

void brg_pool_send(struct brg_pool *pool, struct brg_errand errand) {
  if (!brg_load_relaxed(&pool->start_tried)) brg_pool_start(pool); /* a hint */
  struct brg_policy_call policy = brg_pool_policy_call(pool, 1);
  struct brg_helper *helper = brg_pool_claim(pool, &policy);
  if (!helper) return;
  helper->errand = errand;
  brg_store_relaxed(&helper->waiter.called_from, brg_current_cpu());
  brg_store_release(&helper->has_errand, true); /* pairs with run_errand */
  if (brg_sleeper_claim(&helper->waiter.sleeper)) brg_futex_wake(&helper->waiter.sleeper.state);
}

void brg_pool_revoke(struct brg_pool *pool, struct brg_schedule *schedule) {
  for (unsigned i = 0; i < pool->workers - 1; i++) {
    struct brg_schedule *expected = schedule;
    /* Races with the swap in helper_main; the winner ends the visit. */
    if (brg_cas_acq_rel(&pool->helpers[i].caller, &expected, NULL))
      brg_schedule_end_visit(schedule);
  }
}
