/* The default policy. It wakes one helper for each piece of work, when enough work remains to repay
 * a wake-up at the latency that helpers have lately shown, and never more workers than CPUs. */
#include <brigade/policy.h>

#include "scheduler/atomics.h"
#include "scheduler/support.h"

enum { MIN_WORK_US, LATENCY_FACTOR, SPIN_US };

/* While nobody is woken, the remembered latency halves this often, so that helpers get retried. */
#define FORGIVE_NS UINT64_C(250000000)

/* Relaxed throughout: estimates, where a lost update does no harm. */
struct history {
  _Atomic uint64_t latency_ns, last_arrival_ns;
};

static uint64_t recent_latency_ns(struct history *history, uint64_t now_ns) {
  uint64_t halvings =
      brg_saturating_sub(now_ns, brg_load_relaxed(&history->last_arrival_ns)) / FORGIVE_NS;
  return brg_load_relaxed(&history->latency_ns) >> brg_min(halvings, 63);
}

static void arrived(struct brg_policy_call *call, uint64_t now_ns, uint64_t latency_ns) {
  struct history *history = call->state;
  brg_store_relaxed(&history->latency_ns,
                    (3 * recent_latency_ns(history, now_ns) + latency_ns) / 4);
  brg_store_relaxed(&history->last_arrival_ns, now_ns);
}

static unsigned wake_count(struct brg_policy_call *call, const struct brg_load *load) {
  unsigned engaged = load->awake + load->called;
  if (engaged >= load->cpus || load->backlog <= load->searching + load->called) return 0;
  if (engaged == 0) return 1;
  /* A run that outlasts its forecast is taken to be half done. */
  uint64_t done_ns = load->elapsed_ns * load->awake;
  uint64_t remaining_ns = brg_max(brg_saturating_sub(load->expected_ns, done_ns),
                                  brg_saturating_sub(done_ns, load->expected_ns));
  double latency_ns = (double)recent_latency_ns(call->state, load->now_ns);
  double share_ns = (double)remaining_ns / (engaged + 1);
  return share_ns >= 1000 * call->parameters[MIN_WORK_US] &&
         share_ns >= call->parameters[LATENCY_FACTOR] * latency_ns;
}

static uint64_t spin_ns(struct brg_policy_call *call, const struct brg_load *load) {
  return load->awake > load->cpus ? 0 : (uint64_t)(1000 * call->parameters[SPIN_US]);
}

const struct brg_policy brg_policy_adaptive = {
    .abi = BRG_ABI,
    .name = "adaptive",
    .summary = "Wakes one helper for each piece of work that is worth a wake-up",
    .parameters =
        {
            [MIN_WORK_US] = {"min-work-us", "The least work to wake a helper for", 100, 0, 1e9},
            [LATENCY_FACTOR] = {"latency-factor",
                                "That work must also be this many times the recent wake-up latency",
                                2, 0, 1e6},
            [SPIN_US] = {"spin-us", "How long a worker searches before it parks", 100, 0, 1e6},
        },
    .state_bytes = sizeof(struct history),
    .wake_count = wake_count,
    .spin_ns = spin_ns,
    .arrived = arrived,
};
