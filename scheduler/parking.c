#include "scheduler/parking.h"

#include "scheduler/pool.h"
#include "scheduler/schedule.h"
#include "scheduler/support.h"
#include "scheduler/worker.h"

/* Counts and times in this file are hints for the policy, or statistics: they are relaxed. */

static const char *const role_names[] = {
    [BRG_RUNNER] = "runner", [BRG_HELPER] = "helper", [BRG_GUEST] = "guest", [BRG_PAYER] = "payer"};

void brg_parking_begin_stage(struct brg_parking *parking) {
  brg_count(&parking->stage, 1);
  brg_store_relaxed(&parking->calls, 0);
}

unsigned brg_parking_calls_pending(struct brg_parking *parking) {
  int32_t calls = brg_load_relaxed(&parking->calls);
  return calls > 0 ? (unsigned)calls : 0;
}

static void forget_call(struct brg_parking *parking, uint32_t stage) {
  if (stage == brg_load_relaxed(&parking->stage)) brg_sub_relaxed(&parking->calls, 1);
}

/* Returns whether the waiter was asleep. It may be gone as soon as it has been claimed. */
static bool wake(struct brg_schedule *schedule, struct brg_waiter *waiter, const char *reason) {
  uint32_t thread = brg_load_relaxed(&waiter->sleeper.thread);
  if (!brg_sleeper_claim(&waiter->sleeper)) return false;
  BRG_PROBE(notify, schedule->source, thread, reason);
  brg_futex_wake(&waiter->sleeper.state);
  return true;
}

static bool call_to_work(struct brg_schedule *schedule, struct brg_waiter *waiter) {
  struct brg_parking *parking = &schedule->parking;
  brg_add_relaxed(&parking->calls, 1);
  uint32_t stage = brg_load_relaxed(&parking->stage);
  brg_store_relaxed(&waiter->called_in, stage);
  brg_store_relaxed(&waiter->called_from, brg_current_cpu());
  brg_store_relaxed(&waiter->called_ns, brg_max(brg_now_ns(), 1));
  bool woken = wake(schedule, waiter, "work");
  if (woken)
    brg_add_relaxed(&parking->wakeups, 1);
  else
    forget_call(parking, stage);
  return woken;
}

static bool call_runner(struct brg_schedule *schedule) {
  struct brg_waiter *runner = &schedule->parking.runner;
  return brg_sleeper_is_asleep(&runner->sleeper) && call_to_work(schedule, runner);
}

static bool call_guest(struct brg_schedule *schedule) {
  struct brg_parking *parking = &schedule->parking;
  if (!brg_load_relaxed(&parking->guest_count) || !brg_try_lock(&parking->guest_lock)) return false;
  struct brg_waiter *guest = parking->guests;
  if (guest) {
    parking->guests = guest->next;
    brg_sub_relaxed(&parking->guest_count, 1);
  }
  brg_unlock(&parking->guest_lock);
  return guest && call_to_work(schedule, guest);
}

static bool call_helper(struct brg_schedule *schedule, struct brg_policy_call *policy) {
  struct brg_pool *pool = schedule->pool;
  if (!schedule->runs_in_pauses && !brg_load_relaxed(&pool->start_tried)) brg_pool_start(pool);
  struct brg_helper *helper = brg_pool_claim(pool, policy);
  if (!helper) return false;
  brg_schedule_begin_visit(schedule);
  brg_store_release(&helper->caller, schedule); /* pairs with helper_main in pool.c */
  return call_to_work(schedule, &helper->waiter);
}

/* Everything but the time, which costs more to read. */
static struct brg_load count_threads(struct brg_schedule *schedule, size_t backlog) {
  struct brg_parking *parking = &schedule->parking;
  unsigned runner_asleep = brg_sleeper_is_asleep(&parking->runner.sleeper);
  unsigned seated = brg_load_relaxed(&schedule->seated); /* with the runner, even asleep */
  unsigned called = brg_parking_calls_pending(parking);
  uint64_t others = brg_load_relaxed(&parking->guest_count) +
                    brg_pool_idle_count(schedule->pool, !schedule->runs_in_pauses);
  uint64_t free_seats = brg_saturating_sub(schedule->pool->workers, seated + called);
  return (struct brg_load){
      .backlog = backlog,
      .cpus = schedule->pool->cpus,
      .awake = (unsigned)brg_saturating_sub(seated, runner_asleep),
      .searching = brg_load_relaxed(&schedule->searching),
      .called = called,
      .sleeping = runner_asleep + (unsigned)brg_min(others, free_seats),
  };
}

static void add_times(struct brg_schedule *schedule, struct brg_load *load, uint64_t now_ns) {
  load->now_ns = now_ns ? now_ns : brg_now_ns();
  load->elapsed_ns = brg_saturating_sub(load->now_ns, brg_load_relaxed(&schedule->began_ns));
  load->expected_ns = brg_load_relaxed(&schedule->expected_ns);
  load->alone_ns = brg_load_relaxed(&schedule->alone_ns);
}

struct brg_load brg_parking_load(struct brg_schedule *schedule, size_t backlog) {
  struct brg_load load = count_threads(schedule, backlog);
  add_times(schedule, &load, 0);
  return load;
}

void brg_parking_offer(struct brg_schedule *schedule, struct brg_policy_call *policy,
                       size_t backlog, uint64_t now_ns) {
  const struct brg_policy *table = schedule->pool->choice.policy;
  struct brg_load load = count_threads(schedule, backlog);
  if (load.sleeping == 0 || !table->wake_count) return;
  add_times(schedule, &load, now_ns);
  /* The runner and guests first: they would have to be woken when the round ends anyway. */
  for (uint64_t count = brg_min(table->wake_count(policy, &load), load.sleeping); count > 0;
       count--)
    if (!call_runner(schedule) && !call_guest(schedule) && !call_helper(schedule, policy)) break;
}

void brg_parking_work_left(struct brg_schedule *schedule) {
  if (wake(schedule, &schedule->parking.runner, "left") || brg_load_relaxed(&schedule->abandoned))
    return;
  struct brg_pool *pool = schedule->pool;
  /* Pairs with become_idle in pool.c: either we see the helper idle, or it sees the work. */
  for (size_t word = 0; word * 64 < pool->workers - 1; word++) brg_or_acq_rel(&pool->idle[word], 0);
  struct brg_policy_call policy =
      brg_pool_policy_call(pool, brg_load_relaxed(&schedule->parking.wakeups));
  brg_parking_offer(schedule, &policy, brg_max(brg_inbox_size(&schedule->ready), 1), 0);
}

void brg_parking_stage_ended(struct brg_schedule *schedule) {
  wake(schedule, &schedule->parking.runner, "done");
}

void brg_parking_arrive(struct brg_schedule *schedule, struct brg_waiter *waiter,
                        struct brg_shift *shift) {
  BRG_PROBE(unpark, schedule->source, role_names[shift->role]);
  uint64_t called_ns = brg_swap_acq_rel(&waiter->called_ns, 0); /* the sleeper orders it */
  shift->packets = 0;
  shift->was_called = called_ns != 0;
  if (!shift->was_called) return;
  const struct brg_policy *table = schedule->pool->choice.policy;
  bool on_callers_cpu = brg_is_on_callers_cpu(waiter);
  /* The kernel may put a helper there although another CPU is idle. It would then stall a running
   * mutator for a whole time slice. */
  if (on_callers_cpu && shift->role == BRG_HELPER && brg_load_relaxed(&schedule->concurrent))
    brg_leave_cpu();
  if (table->arrived) {
    uint64_t now = brg_now_ns();
    struct brg_policy_call policy = brg_pool_policy_call(schedule->pool, now);
    table->arrived(&policy,
                   &(struct brg_arrival){now, brg_saturating_sub(now, called_ns), on_callers_cpu});
  }
  forget_call(&schedule->parking, brg_load_relaxed(&waiter->called_in));
}

void brg_parking_depart(struct brg_schedule *schedule, struct brg_shift *shift) {
  if (shift->was_called && shift->packets == 0)
    brg_add_relaxed(&schedule->parking.futile_wakeups, 1);
  shift->was_called = false;
  if (shift->role == BRG_HELPER)
    BRG_PROBE(park, schedule->source, role_names[BRG_HELPER], shift->packets);
}

static void sleep_on(struct brg_schedule *schedule, struct brg_waiter *waiter,
                     struct brg_shift *shift) {
  brg_parking_depart(schedule, shift);
  BRG_PROBE(park, schedule->source, role_names[shift->role], shift->packets);
  brg_sleeper_wait(&waiter->sleeper);
  brg_parking_arrive(schedule, waiter, shift);
}

void brg_park_runner(struct brg_schedule *schedule, struct brg_shift *shift) {
  struct brg_waiter *runner = &schedule->parking.runner;
  brg_store_relaxed(&runner->called_ns, 0);
  brg_sleeper_announce(&runner->sleeper);
  bool needed = brg_schedule_stage_ended(schedule) || brg_schedule_has_work(schedule);
  /* If it is too late to withdraw, a waker has claimed us and the wait returns at once. */
  if (!needed || !brg_sleeper_claim(&runner->sleeper)) sleep_on(schedule, runner, shift);
}

void brg_park_guest(struct brg_schedule *schedule, struct brg_shift *shift) {
  struct brg_parking *parking = &schedule->parking;
  struct brg_waiter guest = {0};
  brg_sleeper_announce(&guest.sleeper);
  brg_lock(&parking->guest_lock);
  bool stays = brg_load_relaxed(&parking->dismissals) == shift->ticket.dismissals;
  if (stays) {
    guest.next = parking->guests;
    parking->guests = &guest;
    brg_add_relaxed(&parking->guest_count, 1);
  }
  brg_unlock(&parking->guest_lock);
  if (stays) sleep_on(schedule, &guest, shift);
}

struct brg_ticket brg_schedule_ticket(const struct brg_schedule *schedule) {
  /* Pairs with brg_schedule_dismiss: a guest that sees the dismissal sees what preceded it. */
  return (struct brg_ticket){brg_load_acquire(&schedule->parking.dismissals)};
}

void brg_schedule_dismiss(struct brg_schedule *schedule) {
  struct brg_parking *parking = &schedule->parking;
  brg_lock(&parking->guest_lock);
  brg_add_acq_rel(&parking->dismissals, 1); /* pairs with brg_schedule_ticket */
  struct brg_waiter *guest = parking->guests;
  parking->guests = NULL;
  brg_store_relaxed(&parking->guest_count, 0);
  brg_unlock(&parking->guest_lock);
  while (guest) {
    struct brg_waiter *next = guest->next;
    wake(schedule, guest, "dismiss");
    guest = next;
  }
}
