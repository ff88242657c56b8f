#include "scheduler/schedule.h"

#include <stdlib.h>

#include "scheduler/bucket.h"
#include "scheduler/context.h"
#include "scheduler/fork.h"
#include "scheduler/pool.h"
#include "scheduler/support.h"
#include "scheduler/worker.h"

/* With no run to go by, assume one that is worth any help. */
#define UNKNOWN_WORK_NS UINT64_C(1000000000)

static size_t seat_bytes(const struct brg_pool *pool) {
  return pool->workers * sizeof(struct brg_worker);
}

struct brg_schedule *brg_schedule_create(struct brg_pool *pool,
                                         const struct brg_schedule_spec *spec,
                                         struct brg_error *error) {
  struct brg_schedule *schedule = brg_allocate_lines(1, sizeof *schedule, error);
  if (!schedule) return NULL;
  schedule->seats = brg_map(seat_bytes(pool));
  if (!schedule->seats) {
    brg_fail(error, BRG_NO_MEMORY, "cannot map the deques of %u workers", pool->workers);
    free(schedule);
    return NULL;
  }
  schedule->pool = pool;
  schedule->owner = spec ? spec->owner : NULL;
  schedule->runs_in_pauses = spec && spec->runs_in_pauses;
  schedule->source = brg_probe_new_source();
  schedule->next_expected_ns = UNKNOWN_WORK_NS;
  brg_inbox_init(&schedule->ready);
  brg_batch_store_init(&schedule->batches);
  brg_fork_watch_schedule(schedule);
  return schedule;
}

void brg_schedule_destroy(struct brg_schedule *schedule) {
  if (!schedule) return;
  brg_store_relaxed(&schedule->abandoned, true); /* helpers see it sooner or later */
  /* A visitor may call another, so revoke again each time. Pairs with brg_schedule_end_visit. */
  while (brg_load_acquire(&schedule->visitors) > 0) {
    brg_pool_revoke(schedule->pool, schedule);
    brg_yield_cpu();
  }
  brg_fork_forget_schedule(schedule);
  for (unsigned i = 0; i < schedule->context_set_count; i++)
    brg_context_set_destroy(schedule->context_sets[i]);
  for (unsigned i = 0; i < schedule->bucket_count; i++) free(schedule->buckets[i]);
  brg_batch_store_destroy(&schedule->batches);
  brg_unmap(schedule->seats, seat_bytes(schedule->pool));
  free(schedule);
}

bool brg_schedule_has_work(struct brg_schedule *schedule) {
  if (brg_inbox_size(&schedule->ready) > 0) return true;
  /* Relaxed: a thread that leaves work behind orders it through brg_parking_work_left. */
  unsigned seats = brg_load_relaxed(&schedule->seats_used);
  for (unsigned seat = 0; seat < seats; seat++)
    if (brg_deque_size(&schedule->seats[seat].deque) > 0) return true;
  return false;
}

void brg_schedule_expect(struct brg_schedule *schedule, uint64_t work_ns) {
  schedule->next_expected_ns = work_ns;
}

void brg_schedule_expect_alone(struct brg_schedule *schedule, uint64_t alone_ns) {
  schedule->next_alone_ns = alone_ns;
}

static void begin_stage(struct brg_worker *worker, unsigned stage, uint64_t expected_ns) {
  struct brg_schedule *schedule = worker->schedule;
  uint64_t members = 0, unblocked = 0;
  for (unsigned i = 0; i < schedule->bucket_count; i++)
    if (schedule->buckets[i]->stage == stage) members |= brg_bit(i);
  BRG_FOR_EACH_BIT (i, members) {
    if (!(schedule->buckets[i]->earlier & members)) unblocked |= brg_bit(i);
  }
  schedule->stage = stage;
  /* Relaxed: hints for the policy. */
  brg_store_relaxed(&schedule->concurrent, stage % 2 == 1);
  brg_store_relaxed(&schedule->began_ns, brg_now_ns());
  brg_store_relaxed(&schedule->expected_ns, expected_ns);
  brg_store_relaxed(&schedule->alone_ns, schedule->next_alone_ns);
  schedule->next_alone_ns = 0;
  brg_store_relaxed(&schedule->peak_seated, brg_load_relaxed(&schedule->seated));
  brg_parking_begin_stage(&schedule->parking);
  brg_store_release(&schedule->undrained, members); /* pairs with announce_drained in bucket.c */
  brg_buckets_open(worker, unblocked);
}

static void finish_stage(struct brg_worker *worker) {
  while (!brg_schedule_stage_ended(worker->schedule)) {
    brg_worker_work(worker);
    if (!brg_schedule_stage_ended(worker->schedule))
      brg_park_runner(worker->schedule, worker->shift);
  }
}

static void end_round(struct brg_schedule *schedule) {
  schedule->stage = 0;
  for (unsigned i = 0; i < schedule->bucket_count; i++) brg_bucket_shut(schedule->buckets[i]);
  brg_count(&schedule->rounds, 1);
}

bool brg_schedule_run(struct brg_schedule *schedule) {
  struct brg_shift shift = {.role = BRG_RUNNER};
  struct brg_worker *worker;
  /* Only a payer can be in the first seat, and its budget is short. */
  while (!(worker = brg_worker_sit(schedule, &shift))) brg_yield_cpu();

  finish_stage(worker);
  begin_stage(worker, (unsigned)brg_round_up(schedule->stage, 2), schedule->next_expected_ns);
  finish_stage(worker);
  schedule->next_expected_ns = (brg_now_ns() - brg_load_relaxed(&schedule->began_ns)) *
                               brg_load_relaxed(&schedule->peak_seated);

  bool round_over = schedule->stage == schedule->last_stage;
  if (round_over)
    end_round(schedule);
  else
    begin_stage(worker, schedule->stage + 1, UNKNOWN_WORK_NS);
  brg_parking_depart(schedule, &shift);
  brg_worker_rise(worker);
  if (!round_over && brg_schedule_has_work(schedule)) brg_parking_work_left(schedule);
  return round_over;
}

bool brg_schedule_work(struct brg_schedule *schedule, uint64_t budget_ns) {
  struct brg_shift shift = {.role = BRG_PAYER,
                            .deadline_ns = brg_saturating_add(brg_now_ns(), budget_ns)};
  brg_work_shift(schedule, &shift);
  return brg_schedule_stage_ended(schedule);
}

void brg_schedule_assist(struct brg_schedule *schedule, struct brg_ticket ticket) {
  struct brg_shift shift = {.role = BRG_GUEST, .ticket = ticket};
  while (brg_schedule_ticket(schedule).dismissals == ticket.dismissals) {
    brg_work_shift(schedule, &shift);
    brg_park_guest(schedule, &shift);
  }
  brg_parking_depart(schedule, &shift);
}

struct brg_schedule_stats brg_schedule_stats(const struct brg_schedule *schedule) {
  /* Relaxed: statistics. */
  struct brg_schedule_stats stats = {
      .rounds = brg_load_relaxed(&schedule->rounds),
      .wakeups = brg_load_relaxed(&schedule->parking.wakeups),
      .futile_wakeups = brg_load_relaxed(&schedule->parking.futile_wakeups),
  };
  unsigned seats = brg_load_relaxed(&schedule->seats_used);
  for (unsigned seat = 0; seat < seats; seat++) {
    struct brg_worker *worker = &schedule->seats[seat];
    stats.packets += brg_load_relaxed(&worker->stats.packets);
    stats.steals += brg_load_relaxed(&worker->stats.steals);
    stats.contexts_prepared += brg_load_relaxed(&worker->stats.contexts_prepared);
    stats.contexts_leased += brg_load_relaxed(&worker->stats.contexts_leased);
    stats.contexts_released += brg_load_relaxed(&worker->stats.contexts_released);
  }
  return stats;
}
