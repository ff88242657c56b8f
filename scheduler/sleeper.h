/* A thread's own futex word.
 *
 * The sleeper announces, looks once more for what it is waiting for, and then waits or withdraws. A
 * waker makes that thing true and then calls. Announcing and calling both swap the word, so one of
 * them comes second and sees all that preceded the first: no wake-up is lost. */
#pragma once

#include "scheduler/atomics.h"
#include "scheduler/platform.h"

enum { BRG_AWAKE, BRG_ASLEEP };

struct brg_sleeper {
  _Atomic uint32_t state;
  _Atomic uint32_t thread; /* for traces; relaxed */
};

static inline void brg_sleeper_announce(struct brg_sleeper *sleeper) {
  brg_store_relaxed(&sleeper->thread, brg_thread_id());
  brg_swap_acq_rel(&sleeper->state, BRG_ASLEEP); /* pairs with brg_sleeper_claim */
}

/* Cancels the announcement, and returns whether it stood. A waker that gets true owes the sleeper a
 * brg_futex_wake; the sleeper itself calls this to withdraw. */
static inline bool brg_sleeper_claim(struct brg_sleeper *sleeper) {
  /* Pairs with brg_sleeper_announce and brg_sleeper_wait. */
  return brg_swap_acq_rel(&sleeper->state, BRG_AWAKE) == BRG_ASLEEP;
}

static inline bool brg_sleeper_is_asleep(struct brg_sleeper *sleeper) {
  return brg_load_acquire(&sleeper->state) == BRG_ASLEEP; /* pairs with brg_sleeper_claim */
}

static inline void brg_sleeper_wait(struct brg_sleeper *sleeper) {
  while (brg_sleeper_is_asleep(sleeper)) brg_futex_wait(&sleeper->state, BRG_ASLEEP);
}
