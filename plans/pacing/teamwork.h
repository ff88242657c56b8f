/* Learns whether helpers make short collections shorter. They may not: a small heap lies in the
 * mutator's cache, which may be far from theirs, and a list cannot be shared at all. It is pure:
 * times in, decisions out. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Zeroes are a start with help. */
struct brg_teamwork {
  double ns_per_cost[2]; /* recently, with help and alone; 0 until known */
  bool prefers_alone;
  unsigned since_trial, trial_interval; /* of the way that it does not prefer */
};

/* Whether a collection of this cost is short enough to try alone, and long enough to get help. */
bool brg_teamwork_applies(uint64_t expected_cost);

bool brg_teamwork_goes_alone(const struct brg_teamwork *teamwork);

/* After a collection that went as brg_teamwork_goes_alone said. */
void brg_teamwork_learn(struct brg_teamwork *teamwork, uint64_t cost, uint64_t length_ns);
