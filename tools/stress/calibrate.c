#include "tools/stress/calibrate.h"

#include "scheduler/deque.h"
#include "scheduler/sleeper.h"
#include "tools/common/messages.h"
#include "tools/trial/compare.h"
#include "tools/trial/failure.h"
#include "tools/trial/machine.h"

enum {
  SAMPLES = 401,
  TURNS = 1000,       /* of something too short to time alone */
  GAP_NS = 500000,    /* a sleeper's core goes idle meanwhile, as between collections */
  PROMPT_NS = 200000, /* a woken thread that takes longer has waited for a core */
};

struct samples {
  double values[SAMPLES];
};

static int compare_values(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

static double median(struct samples *samples) {
  qsort(samples->values, SAMPLES, sizeof(double), compare_values);
  return samples->values[SAMPLES / 2];
}

#define TIME_EACH(samples, turns, action)                                \
  for (int sample = 0; sample < SAMPLES; sample++) {                     \
    uint64_t start = brg_now_ns();                                       \
    for (int turn = 0; turn < (turns); turn++) (action);                 \
    (samples).values[sample] = (double)(brg_now_ns() - start) / (turns); \
  }

/* What the two threads of an experiment share. Their atomics are sequentially consistent. */
static struct {
  struct brg_deque deque;
  _Alignas(BRG_CACHE_LINE) _Atomic int ball; /* odd on its way to the partner */
  _Alignas(BRG_CACHE_LINE) struct brg_sleeper sleeper;
  _Atomic uint64_t arrived_ns;
  _Atomic int arrived_on;
} shared;

static struct brg_thread start_partner(void *(*body)(void *)) {
  struct brg_thread partner;
  shared.ball = 0;
  trial_start_thread(&partner, "partner", body, NULL);
  return partner;
}

static void await_ball(int parity) {
  while (shared.ball % 2 != parity) {
  }
}

static void rally(void) {
  shared.ball++;
  await_ball(0);
}

static void *return_balls(void *unused) {
  for (int i = 0; i < SAMPLES * TURNS; i++) {
    await_ball(1);
    shared.ball++;
  }
  return unused;
}

static void *push_when_asked(void *unused) {
  for (int i = 0; i < SAMPLES; i++) {
    await_ball(1);
    brg_deque_push(&shared.deque, &(struct brg_entry){0});
    shared.ball++;
  }
  return unused;
}

static void measure_memory(struct settings *costs) {
  struct samples samples;
  struct brg_entry entry = {0};
  TIME_EACH(samples, TURNS, brg_now_ns())
  costs->clock_ns = median(&samples);
  TIME_EACH(samples, TURNS, brg_relax())
  costs->relax_ns = MAX(median(&samples), 1);
  TIME_EACH(samples, TURNS,
            (brg_deque_push(&shared.deque, &entry), brg_deque_pop(&shared.deque, &entry)))
  costs->access_ns = MAX(median(&samples) / (2 * BRG_ENTRY_WORDS + 8), 0.1);

  /* Each way, the line moves once to be written and once to be read. */
  struct brg_thread partner = start_partner(return_balls);
  TIME_EACH(samples, TURNS, rally())
  brg_thread_join(&partner);
  costs->line_ns = median(&samples) / 4;

  /* The simulator charges this steal two lines by itself: `bottom` and the cell. */
  partner = start_partner(push_when_asked);
  for (int i = 0; i < SAMPLES; i++) {
    rally();
    uint64_t start = brg_now_ns();
    brg_deque_steal(&shared.deque, &entry);
    samples.values[i] = (double)(brg_now_ns() - start);
  }
  brg_thread_join(&partner);
  costs->steal_ns = MAX(median(&samples) - costs->clock_ns - 2 * costs->line_ns, 0);
}

static void *sleep_and_arrive(void *unused) {
  for (int i = 0; i < SAMPLES; i++) {
    brg_sleeper_announce(&shared.sleeper);
    shared.ball++;
    brg_sleeper_wait(&shared.sleeper);
    shared.arrived_ns = brg_now_ns();
    shared.arrived_on = brg_current_cpu();
  }
  shared.ball++;
  return unused;
}

struct wakeups {
  struct samples costs, latencies;
  double prompt, on_wakers_cpu; /* fractions */
};

/* The waker keeps its CPU, as a worker would. */
static void measure_wakeups(void *argument) {
  struct wakeups *wakeups = argument;
  *wakeups = (struct wakeups){0};
  struct brg_thread partner = start_partner(sleep_and_arrive);
  await_ball(1);
  for (int i = 0; i < SAMPLES; i++) {
    machine_work(GAP_NS);
    int cpu = brg_current_cpu();
    uint64_t start = brg_now_ns();
    brg_sleeper_claim(&shared.sleeper);
    brg_futex_wake(&shared.sleeper.state);
    wakeups->costs.values[i] = (double)(brg_now_ns() - start);
    await_ball(i % 2);
    wakeups->latencies.values[i] = (double)(shared.arrived_ns - start);
    wakeups->prompt += (double)(shared.arrived_ns - start < PROMPT_NS) / SAMPLES;
    wakeups->on_wakers_cpu += (double)(shared.arrived_on == cpu) / SAMPLES;
  }
  brg_thread_join(&partner);
}

/* The stretches for which a thread that wants its CPU is kept off it. */
static void measure_slices(void *argument) {
  struct samples *slices = argument;
  uint64_t last = brg_now_ns();
  for (int found = 0; found < SAMPLES;) {
    uint64_t now = brg_now_ns();
    if (now - last > PROMPT_NS) slices->values[found++] = (double)(now - last);
    last = now;
  }
}

void calibrate(const struct request *request) {
  struct settings costs = request->settings;
  request_refuse_reports(request);
  if (request->sources->len > 0) refuse("--calibrate takes no GRAPH");
  if (costs.cores < 2) refuse("--calibrate needs two CPUs");
  show_progress("Measuring an idle machine");
  measure_memory(&costs);
  struct wakeups wakeups;
  machine_run(&costs, measure_wakeups, &wakeups);
  costs.wake_ns = median(&wakeups.costs);
  costs.latency_ns = median(&wakeups.latencies);

  show_progress("Measuring a busy machine");
  costs.busy = costs.cores;
  machine_run(&costs, measure_wakeups, &wakeups);
  costs.busy_latency_ns = median(&wakeups.latencies);
  costs.wake_affine = MIN(wakeups.on_wakers_cpu, 1);
  costs.wake_preempts = MIN(wakeups.prompt, 1);
  struct samples slices;
  costs.busy = 2 * costs.cores - 1; /* two threads to a core */
  machine_run(&costs, measure_slices, &slices);
  costs.slice_us = median(&slices) / 1000;

  json_t *summary = json_object();
  g_autoptr(GString) flags = g_string_new(NULL);
#define PUT(field, flag, group, ...)                                          \
  if (GROUP_##group == GROUP_SIMULATED && SETTING_##field != SETTING_cores) { \
    json_object_set_new(summary, flag, json_real(costs.field));               \
    g_string_append_printf(flags, " --%s=%.5g", flag, costs.field);           \
  }
  SETTINGS(PUT)
  print_verdict(request, summary, "%s\n", flags->str + 1);
}
