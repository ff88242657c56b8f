/* The default policy. It leaves short runs to one worker. In longer ones it wakes one helper for
 * each piece of work, while that helper's share of what remains would repay its wake-up, and never
 * more workers than CPUs.
 *
 * A helper that arrives late, or on its caller's CPU, shows that the machine is busy. For a while
 * after that, only long runs get help, and workers search only briefly. The while grows with each
 * such arrival and shrinks with each prompt one, so a stray delay is soon forgotten. */
#include <brigade/policy.h>

#include "scheduler/atomics.h"
#include "scheduler/support.h"

enum { MIN_RUN_US, LATENCY_FACTOR, BUSY_SHARE_US, SPIN_US };

enum {
  FIRST_LATENCY_NS = 20000, /* assumed until one has been seen */
  LATE_NS = 250000,
  SHORTEST_WARINESS_NS = 500000,
  LONGEST_WARINESS_NS = 1000000000,
};

/* Relaxed throughout: estimates, where a lost update does no harm. */
struct history {
  _Atomic uint64_t latency_ns; /* of prompt arrivals */
  _Atomic uint64_t wariness_ns, wary_until_ns;
};

static uint64_t usual_latency_ns(struct history *history) {
  uint64_t latency_ns = brg_load_relaxed(&history->latency_ns);
  return latency_ns ? latency_ns : FIRST_LATENCY_NS;
}

static void arrived(struct brg_policy_call *call, const struct brg_arrival *arrival) {
  struct history *history = call->state;
  uint64_t wariness_ns = brg_load_relaxed(&history->wariness_ns);
  if (arrival->latency_ns < LATE_NS && !arrival->on_callers_cpu) {
    /* It is too high that does harm, since nobody is then woken to correct it. */
    uint64_t usual_ns = usual_latency_ns(history);
    brg_store_relaxed(&history->latency_ns,
                      (7 * usual_ns + brg_min(arrival->latency_ns, 2 * usual_ns)) / 8);
    brg_store_relaxed(&history->wariness_ns, wariness_ns / 2);
    return;
  }
  wariness_ns = brg_min(brg_max(4 * wariness_ns, SHORTEST_WARINESS_NS), LONGEST_WARINESS_NS);
  brg_store_relaxed(&history->wariness_ns, wariness_ns);
  brg_store_relaxed(&history->wary_until_ns, arrival->now_ns + wariness_ns);
}

static bool is_wary(struct history *history, const struct brg_load *load) {
  return load->now_ns < brg_load_relaxed(&history->wary_until_ns);
}

static unsigned wake_count(struct brg_policy_call *call, const struct brg_load *load) {
  unsigned engaged = load->awake + load->called;
  /* The other busy workers are taken to have a backlog like the caller's. */
  uint64_t busy = brg_max(brg_saturating_sub(load->awake, load->searching), 1);
  if (engaged >= load->cpus || load->backlog <= load->searching + load->called / busy) return 0;
  if (engaged == 0) return 1;
  if (load->elapsed_ns < load->alone_ns) return 0;
  /* Workers joined one by one. A run that outlasts its forecast is taken to have a third to go. */
  uint64_t done_ns = load->elapsed_ns * (load->awake + 1) / 2;
  uint64_t remaining_ns = brg_max(brg_saturating_sub(load->expected_ns, done_ns), done_ns / 2);
  if ((double)brg_max(load->expected_ns, done_ns) < 1000 * call->parameters[MIN_RUN_US]) return 0;
  double least_share_ns = is_wary(call->state, load) ? 1000 * call->parameters[BUSY_SHARE_US]
                                                     : call->parameters[LATENCY_FACTOR] *
                                                           (double)usual_latency_ns(call->state);
  return (double)remaining_ns / (engaged + 1) >= least_share_ns;
}

static uint64_t spin_ns(struct brg_policy_call *call, const struct brg_load *load) {
  if (load->awake > load->cpus) return 0;
  /* On a busy machine, a searcher may be keeping the CPU from the worker that it waits for. */
  return (uint64_t)(1000 * call->parameters[SPIN_US]) / (is_wary(call->state, load) ? 10 : 1);
}

const struct brg_policy brg_policy_adaptive = {
    .abi = BRG_ABI,
    .name = "adaptive",
    .summary = "Wakes one helper for each piece of work that is worth a wake-up",
    .parameters =
        {
            [MIN_RUN_US] = {"min-run-us", "A run with less work than this wakes nobody", 100, 0,
                            1e9},
            [LATENCY_FACTOR] = {"latency-factor",
                                "A helper's share must be this many times the wake-up latency", 1,
                                0, 1e6},
            [BUSY_SHARE_US] = {"busy-share-us",
                               "Or this much, while helpers have been arriving badly", 500, 0, 1e9},
            [SPIN_US] = {"spin-us", "How long a worker searches before it parks", 100, 0, 1e6},
        },
    .state_bytes = sizeof(struct history),
    .wake_count = wake_count,
    .spin_ns = spin_ns,
    .arrived = arrived,
};
