/* Included before each source of the scheduler that `brigade stress` and `brigade sim` build, so
 * that the machine gets control before every atomic operation. */
#pragma once

#include <stdbool.h>

/* Set before the threads of a trial start. */
extern bool machine_watches_atomics;
void machine_access(const volatile void *address, bool writes);

static inline void *trial_access(const volatile void *address, bool writes) {
  if (machine_watches_atomics) machine_access(address, writes);
  return (void *)address;
}

#define BRG_ATOMIC_ACCESS(address, writes) ((__typeof__(address))trial_access(address, writes))
