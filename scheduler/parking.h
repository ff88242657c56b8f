/* Who sleeps, who is woken, and when.
 *
 * Only the runner's wake-up is needed for progress. A worker that queues a packet stays until it
 * has seen the queues empty, so waking anybody else is the policy's choice and nobody waits for
 * them. */
#pragma once

#include <brigade/policy.h>
#include <brigade/scheduler.h>

#include "scheduler/lock.h"
#include "scheduler/sleeper.h"

struct brg_shift;

/* A thread that can be called to work. Its caller writes the call's details before claiming the
 * sleeper, which orders them; they are atomic since two threads may call the runner at once. */
struct brg_waiter {
  struct brg_sleeper sleeper;
  _Atomic uint64_t called_ns; /* 0 unless it was woken to work */
  _Atomic uint32_t called_in; /* the number of the stage that called it */
  _Atomic int called_from;    /* the CPU */
  struct brg_waiter *next;    /* among guests, under their lock */
};

static inline bool brg_is_on_callers_cpu(struct brg_waiter *waiter) {
  int cpu = brg_current_cpu();
  return cpu >= 0 && cpu == brg_load_relaxed(&waiter->called_from);
}

struct brg_parking {
  struct brg_waiter runner;
  /* The stage's number, and its calls that are yet to be answered. A helper that never arrives is
   * thus forgotten when the next stage begins. An answer just then can make the count too low. */
  _Atomic uint32_t stage;
  _Atomic int32_t calls;
  struct brg_lock guest_lock;
  struct brg_waiter *guests; /* asleep in brg_schedule_assist; under the lock */
  _Atomic unsigned guest_count;
  _Atomic uint32_t dismissals; /* written under the lock */
  _Atomic uint64_t wakeups, futile_wakeups;
};

void brg_parking_begin_stage(struct brg_parking *parking);
unsigned brg_parking_calls_pending(struct brg_parking *parking);

struct brg_load brg_parking_load(struct brg_schedule *schedule, size_t backlog);

/* Wakes as many threads as the policy wants for `backlog`. A `now_ns` of 0 leaves it to read the
 * clock, which it does only if somebody sleeps. */
void brg_parking_offer(struct brg_schedule *schedule, struct brg_policy_call *policy,
                       size_t backlog, uint64_t now_ns);

/* For a thread that has queued work and will not stay to run it. */
void brg_parking_work_left(struct brg_schedule *schedule);

void brg_parking_stage_ended(struct brg_schedule *schedule);

/* A thread has woken; a thread is about to sleep or leave. */
void brg_parking_arrive(struct brg_schedule *schedule, struct brg_waiter *waiter,
                        struct brg_shift *shift);
void brg_parking_depart(struct brg_schedule *schedule, struct brg_shift *shift);

/* These sleep until there may be work, or the thread's reason for waiting is gone. */
void brg_park_runner(struct brg_schedule *schedule, struct brg_shift *shift);
void brg_park_guest(struct brg_schedule *schedule, struct brg_shift *shift);
