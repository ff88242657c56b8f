/* A lock for short critical sections, built on platform.h. Zeroes are an unlocked lock. */
#pragma once

#include "scheduler/atomics.h"
#include "scheduler/platform.h"

enum { BRG_UNLOCKED, BRG_LOCKED, BRG_LOCKED_WITH_SLEEPERS };

struct brg_lock {
  _Atomic uint32_t state;
};

void brg_lock_contended(struct brg_lock *lock);

static inline bool brg_try_lock(struct brg_lock *lock) {
  uint32_t expected = BRG_UNLOCKED;
  /* Pairs with brg_unlock. */
  return brg_cas_acq_rel(&lock->state, &expected, BRG_LOCKED);
}

static inline void brg_lock(struct brg_lock *lock) {
  if (!brg_try_lock(lock)) brg_lock_contended(lock);
}

static inline void brg_unlock(struct brg_lock *lock) {
  /* Pairs with brg_try_lock and brg_lock_contended. */
  if (brg_swap_acq_rel(&lock->state, BRG_UNLOCKED) == BRG_LOCKED_WITH_SLEEPERS)
    brg_futex_wake(&lock->state);
}
