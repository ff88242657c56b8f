/* The usual alternatives to the default. None of them knows how much work there is. */
#include "scheduler/policies/shipped.h"

enum { SPIN_US };
#define SPINS_FOR(initial_us) \
  {[SPIN_US] = {"spin-us", "How long a worker searches before it parks", initial_us, 0, 1e6}}

static unsigned wake_all(struct brg_policy_call *call, const struct brg_load *load) {
  (void)call;
  return load->sleeping;
}

static unsigned wake_one(struct brg_policy_call *call, const struct brg_load *load) {
  (void)call;
  return load->backlog > load->searching + load->called;
}

static uint64_t spin_ns(struct brg_policy_call *call, const struct brg_load *load) {
  (void)load;
  return (uint64_t)(1000 * call->parameters[SPIN_US]);
}

static size_t steal_one(struct brg_policy_call *call, size_t available) {
  (void)call, (void)available;
  return 1;
}

static enum brg_order oldest_first(struct brg_policy_call *call) {
  (void)call;
  return BRG_OLDEST_FIRST;
}

const struct brg_policy brg_policy_wake_all = {
    .abi = BRG_ABI,
    .name = "wake-all",
    .summary = "Wakes every sleeper whenever a packet waits; parks at once",
    .wake_count = wake_all,
};

const struct brg_policy brg_policy_wake_one = {
    .abi = BRG_ABI,
    .name = "wake-one",
    .summary = "Wakes one sleeper for each packet that waits; parks at once",
    .wake_count = wake_one,
};

const struct brg_policy brg_policy_spin = {
    .abi = BRG_ABI,
    .name = "spin",
    .summary = "As wake-all, but searches for a long time before it parks",
    .parameters = SPINS_FOR(2000),
    .wake_count = wake_all,
    .spin_ns = spin_ns,
};

const struct brg_policy brg_policy_steal_half = {
    .abi = BRG_ABI,
    .name = "steal-half",
    .summary = "As wake-one, but searches briefly; takes half of a victim's packets",
    .parameters = SPINS_FOR(50),
    .wake_count = wake_one,
    .spin_ns = spin_ns,
};

const struct brg_policy brg_policy_steal_one = {
    .abi = BRG_ABI,
    .name = "steal-one",
    .summary = "As steal-half, but takes one packet at a time",
    .parameters = SPINS_FOR(50),
    .wake_count = wake_one,
    .steal_count = steal_one,
    .spin_ns = spin_ns,
};

const struct brg_policy brg_policy_oldest_first = {
    .abi = BRG_ABI,
    .name = "oldest-first",
    .summary = "As steal-half, but a worker runs its oldest packet first",
    .parameters = SPINS_FOR(50),
    .wake_count = wake_one,
    .order = oldest_first,
    .spin_ns = spin_ns,
};
