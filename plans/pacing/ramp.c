#include "plans/pacing/ramp.h"

#include <stdlib.h>

bool brg_ramps_push(struct brg_ramps *ramps, uintptr_t frame) {
  if (ramps->depth == ramps->capacity) {
    size_t capacity = 2 * ramps->capacity + 4;
    struct brg_ramp_phase *phases = reallocarray(ramps->phases, capacity, sizeof *phases);
    if (!phases) return false;
    ramps->phases = phases;
    ramps->capacity = capacity;
  }
  ramps->phases[ramps->depth++] = (struct brg_ramp_phase){.frame = frame};
  return true;
}

size_t brg_ramps_depth_at(const struct brg_ramps *ramps, uintptr_t frame) {
  for (size_t depth = 0; depth < ramps->depth; depth++)
    if (ramps->phases[depth].frame && ramps->phases[depth].frame < frame) return depth;
  return ramps->depth;
}
