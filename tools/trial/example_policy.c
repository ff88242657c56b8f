/* A policy that lets a run go on alone for a while, and then wakes a helper for each packet. */
#include <brigade/policy.h>

enum { DELAY_US, SPIN_US };

static unsigned wake_count(struct brg_policy_call *call, const struct brg_load *load) {
  bool overdue = (double)load->elapsed_ns >= 1000 * call->parameters[DELAY_US];
  bool wanted = load->backlog > load->searching + load->called;
  return wanted && (overdue || load->awake == 0);
}

static uint64_t spin_ns(struct brg_policy_call *call, const struct brg_load *load) {
  (void)load;
  return (uint64_t)(1000 * call->parameters[SPIN_US]);
}

const struct brg_policy brg_user_policy = {
    .abi = BRG_ABI,
    .name = "patient",
    .summary = "Wakes nobody until the run has lasted for a while",
    .parameters = {[DELAY_US] = {"delay-us", "How long to work alone", 50, 0, 1e6},
                   [SPIN_US] = {"spin-us", "How long to search before parking", 30, 0, 1e6}},
    .wake_count = wake_count,
    .spin_ns = spin_ns,
};
