/* One mutator's open ramp-ups. */
#pragma once

#include <brigade/heap.h>

#include "scheduler/support.h"

struct brg_ramp_phase {
  uint64_t bytes;  /* suspended while it was the innermost */
  uintptr_t frame; /* of brg_ramp_up, if that began it */
};

struct brg_ramps {
  struct brg_ramp_phase *phases;
  size_t depth, capacity;
};

/* Fails if the system refuses memory. */
bool brg_ramps_push(struct brg_ramps *ramps, uintptr_t frame);

/* Returns the bytes that the innermost phase suspended. */
static inline uint64_t brg_ramps_pop(struct brg_ramps *ramps) {
  return ramps->phases[--ramps->depth].bytes;
}

/* How many phases code with this stack frame can still be within. */
size_t brg_ramps_depth_at(const struct brg_ramps *ramps, uintptr_t frame);

/* With the space's lock: returns whether the bytes are suspended. */
static inline bool brg_ramps_suspend(struct brg_ramps *ramps, struct brg_stats *stats,
                                     uint64_t bytes) {
  if (ramps->depth == 0) return false;
  ramps->phases[ramps->depth - 1].bytes =
      brg_saturating_add(ramps->phases[ramps->depth - 1].bytes, bytes);
  stats->suspended_bytes = brg_saturating_add(stats->suspended_bytes, bytes);
  return true;
}
