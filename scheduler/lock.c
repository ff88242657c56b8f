#include "scheduler/lock.h"

/* A few microseconds: less than sleeping would cost, more than a running holder needs. */
enum { SPINS = 200 };

void brg_lock_contended(struct brg_lock *lock) {
  for (int spin = 0; spin < SPINS; spin++) {
    brg_relax();
    /* Relaxed: a hint, which brg_try_lock confirms. */
    if (brg_load_relaxed(&lock->state) == BRG_UNLOCKED && brg_try_lock(lock)) return;
  }
  /* Pairs with brg_unlock. */
  while (brg_swap_acq_rel(&lock->state, BRG_LOCKED_WITH_SLEEPERS) != BRG_UNLOCKED)
    brg_futex_wait(&lock->state, BRG_LOCKED_WITH_SLEEPERS);
}
