#include "plans/pacing/teamwork.h"

#include "scheduler/support.h"

enum { LEAST_COST = 100000, MOST_COST = 2000000, FIRST_INTERVAL = 3, LONGEST_INTERVAL = 127 };

/* Help must win clearly, since it also moves the objects out of the mutator's cache. */
#define MARGIN 1.15

bool brg_teamwork_applies(uint64_t expected_cost) {
  return expected_cost >= LEAST_COST && expected_cost <= MOST_COST;
}

static bool is_trial(const struct brg_teamwork *teamwork) {
  return teamwork->since_trial >= brg_max(teamwork->trial_interval, FIRST_INTERVAL);
}

bool brg_teamwork_goes_alone(const struct brg_teamwork *teamwork) {
  return teamwork->prefers_alone != is_trial(teamwork);
}

void brg_teamwork_learn(struct brg_teamwork *teamwork, uint64_t cost, uint64_t length_ns) {
  if (!brg_teamwork_applies(cost)) return;
  bool trial = is_trial(teamwork);
  double seen = (double)length_ns / (double)cost;
  double *known = &teamwork->ns_per_cost[brg_teamwork_goes_alone(teamwork)];
  /* A trial replaces what has gone stale. One preempted collection should not turn the choice. */
  *known =
      trial || *known == 0 ? seen : (3 * *known + (seen < 1.5 * *known ? seen : 1.5 * *known)) / 4;
  teamwork->since_trial = trial ? 0 : teamwork->since_trial + 1;
  bool alone = teamwork->ns_per_cost[true] > 0 &&
               teamwork->ns_per_cost[true] < MARGIN * teamwork->ns_per_cost[false];
  if (alone != teamwork->prefers_alone)
    teamwork->since_trial = teamwork->trial_interval = 0;
  else if (trial)
    teamwork->trial_interval =
        (unsigned)brg_min(4 * brg_max(teamwork->trial_interval, FIRST_INTERVAL), LONGEST_INTERVAL);
  teamwork->prefers_alone = alone;
}
