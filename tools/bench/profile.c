/* What the profiler costs. A few percent is less than one process differs from the next, so each
 * case alternates its settings within one process, and compares the fastest runs. */
#include <pthread.h>
#include <string.h>

#include "throughput.h"

enum { MAX_THREADS = 2, TURNS = 5, GARBAGE_DEPTH = 8, GARBAGE_LIVE = 2 << 20 };

#define OFF "profile=off"
#define SAMPLED "profile=/dev/null"
#define EXACT SAMPLED ",profile-exact=on"

struct trial {
  const char *options;
  workload workload;
  unsigned threads;
  uint64_t best_ns;
};

static size_t garbage_trees;

static uint64_t run_garbage(mutator *m, samples *pauses) {
  (void)pauses;
  for (size_t i = 0; i < garbage_trees; i++) build_tree(m, GARBAGE_DEPTH);
  return 0;
}

static void run_workload(mutator *m, void *trial) {
  ((struct trial *)trial)->workload.run(m, NULL);
}

static void *run_mutator(void *trial) {
  collector_run_mutator(run_workload, trial);
  return NULL;
}

/* The time includes the report. */
static void run_trial(struct trial *trial) {
  add_options(trial->options);
  uint64_t start = now_ns();
  collector_start(3 * trial->workload.live_bytes * trial->threads, MAX_THREADS);
  pthread_t threads[MAX_THREADS];
  for (unsigned i = 0; i < trial->threads; i++)
    if (pthread_create(&threads[i], NULL, run_mutator, trial)) brigade_exit("no thread starts", 1);
  for (unsigned i = 0; i < trial->threads; i++) pthread_join(threads[i], NULL);
  if (collector_report().collections == 0) brigade_exit("the case never collected", 1);
  brg_heap_destroy(brigade_heap);
  uint64_t length = now_ns() - start;
  if (!trial->best_ns || length < trial->best_ns) trial->best_ns = length;
}

static void alternate(struct trial *a, struct trial *b) {
  for (int turn = 0; turn < 2 * TURNS; turn++) run_trial((turn + 1) / 2 % 2 ? b : a);
}

static void measure_overhead(workload chosen) {
  struct trial off = {OFF, chosen, 1}, on = {SAMPLED, chosen, 1};
  alternate(&off, &on);
  printf("{\"off_ms\": %.1f, \"overhead_percent\": %.2f}\n", in_ms(off.best_ns),
         100 * ((double)on.best_ns / (double)off.best_ns - 1));
}

/* Each thread does the whole job, so twice the work in the same time is a speed-up of 2. */
static void measure_scaling(const char *options, size_t trees) {
  garbage_trees = trees;
  workload garbage = {"garbage", GARBAGE_LIVE, run_garbage};
  struct trial one = {options, garbage, 1}, two = {options, garbage, 2};
  alternate(&one, &two);
  printf("{\"ns_per_allocation\": %.2f, \"speed_up\": %.2f}\n",
         (double)one.best_ns / (double)(trees * TREE_NODES(GARBAGE_DEPTH)),
         2 * (double)one.best_ns / (double)two.best_ns);
}

static void four_source_frames(void *thread, struct brg_frames *frames) {
  (void)thread;
  static const char *const functions[] = {"new_node", "build_tree", "run_garbage", "main"};
  for (uint32_t i = 0; i < 4; i++) brg_add_frame(frames, functions[i], "garbage.src", 10 * i + 1);
}

int main(int argc, char **argv) {
  static const workload workloads[] = {{"trees", TREES_LIVE, run_trees},
                                       {"splay", SPLAY_LIVE, run_splay},
                                       {"cache", CACHE_LIVE, run_cache}};
  static const struct {
    const char *name, *options;
    size_t trees;
    bool native;
  } scalings[] = {{"unprofiled", OFF, 100000},
                  {"sampled", SAMPLED, 100000},
                  {"sampled-native", SAMPLED, 100000, true},
                  {"exact", EXACT, 3000},
                  {"exact-native", EXACT, 400, true}};
  const char *name = argc == 2 ? argv[1] : "";
  for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++)
    if (strcmp(name, workloads[i].name) == 0) return measure_overhead(workloads[i]), 0;
  for (size_t i = 0; i < sizeof scalings / sizeof *scalings; i++) {
    if (strcmp(name, scalings[i].name) != 0) continue;
    if (!scalings[i].native) brigade_binding.call_stack = four_source_frames;
    return measure_scaling(scalings[i].options, scalings[i].trees), 0;
  }
  brigade_exit("usage: bench-profile CASE, with no flags", 2);
}
