/* Statistics and the log. */
#include <regex.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tests/plans/vm.h"

static void test_counts_are_exact_after_a_collection(void) {
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct vm vm = {0};
    vm_start(&vm, plan, "heap-min=64M");
    vm_grow(&vm.main, &vm.global, 1000, NODE_BYTES - 1);
    vm_grow(&vm.main, &vm.global, 3, 64 * KIB);
    vm_churn(&vm.main, MIB, 64);
    brg_collect(vm.main.mutator);
    struct brg_stats stats = brg_heap_stats(vm.heap);
    size_t small = (size_t)1000 * NODE_BYTES, live = small + 192 * KIB;
    CU_ASSERT_EQUAL(stats.live_objects, 1003);
    CU_ASSERT_EQUAL(stats.live_bytes, live);
    CU_ASSERT_EQUAL(stats.allocated_bytes, live + MIB);
    CU_ASSERT_EQUAL(stats.moved_bytes, plan.traits & ALWAYS_MOVES ? small : 0);
    CU_ASSERT(stats.collections == 1 && stats.full_collections == 1 && stats.pauses == 1);
    vm_stop(&vm);
  }
}

static void linger_once(struct brg_mutator *requester) {
  if (brg_heap_stats(brg_mutator_heap(requester)).collections == 0) usleep(5000);
}

static void test_the_histogram_accounts_for_every_pause(void) {
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct vm vm = {.binding.before_trace = linger_once};
    vm_start(&vm, plan, "heap-max=8M");
    for (int i = 0; i < 50; i++) brg_collect(vm.main.mutator);
    struct brg_stats stats = brg_heap_stats(vm.heap);
    uint64_t pauses = 0, least_ns = 0, top_ns = 0;
    for (unsigned bin = 0; bin < BRG_PAUSE_BINS; bin++) {
      pauses += stats.pause_histogram[bin];
      least_ns += stats.pause_histogram[bin] << bin;
      if (stats.pause_histogram[bin]) top_ns = UINT64_C(1) << bin;
    }
    CU_ASSERT(pauses == 50 && stats.pauses == 50);
    CU_ASSERT(least_ns <= stats.paused_ns && stats.paused_ns < 2 * least_ns);
    CU_ASSERT(top_ns <= stats.longest_pause_ns && stats.longest_pause_ns < 2 * top_ns);
    CU_ASSERT(stats.longest_pause_ns >= 5000000);
    CU_ASSERT(stats.safepoint_ns + 5000000 <= stats.paused_ns);
    vm_stop(&vm);
  }
}

static void *allocate_briefly(void *vm) {
  struct vm_thread thread;
  vm_attach(vm, &thread);
  vm_churn(&thread, 64 * KIB, 64);
  vm_churn(&thread, 36 * KIB, 12 * KIB);
  brg_detach(thread.mutator);
  return NULL;
}

static void test_the_allocated_total_never_falls_and_ends_exact(void) {
  for (struct plan plan = {0}; next_plan(&plan, ANY_PLAN);) {
    struct vm vm = {0};
    vm_start(&vm, plan, "heap-max=256M");
    brg_detach(vm.main.mutator);
    size_t waves = scaled(128), falls = 0;
    for (uint64_t wave = 0, last = 0; wave < waves; wave++) {
      pthread_t threads[8];
      for (size_t i = 0; i < 8; i++) threads[i] = start_thread(allocate_briefly, &vm);
      for (size_t i = 0; i < 8; i++) {
        uint64_t now = brg_heap_stats(vm.heap).allocated_bytes;
        falls += now < last;
        last = now;
        pthread_join(threads[i], NULL);
      }
    }
    CU_ASSERT_EQUAL(falls, 0);
    CU_ASSERT_EQUAL(brg_heap_stats(vm.heap).allocated_bytes, waves * 8 * 100 * KIB);
    vm_stop(&vm);
  }
}

static void collect_twice(struct plan plan, const char *log) {
  struct vm vm = {0};
  vm_start(&vm, plan, "heap-min=16M,log=%s", log);
  vm_grow(&vm.main, &vm.global, 2 * MIB / KIB, KIB);
  brg_collect(vm.main.mutator);
  while (brg_heap_stats(vm.heap).collections < 2) vm_churn(&vm.main, KIB, KIB);
  vm_stop(&vm);
}

static bool collect_quietly_and_then_aloud(struct plan plan) {
  collect_twice(plan, "off");
  collect_twice(plan, "on");
  return true;
}

static void test_the_log_has_one_line_for_each_collection(void) {
#define FIGURES                                                                                \
  " [0-9.]+ ms, safepoint [0-9.]+ ms; used [0-9.]+ -> 2\\.[0-9], live 2\\.0, moved [02]\\.0, " \
  "heap [0-9.]+ MiB\n"
  regex_t lines;
  CU_ASSERT_FATAL(regcomp(&lines,
                          "^brigade: #1 full \\(explicit\\)" FIGURES
                          "brigade: #2 (full|nursery) \\(allocation\\)" FIGURES "$",
                          REG_EXTENDED | REG_NOSUB) == 0);
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    if (plan.traits & MARKS_CONCURRENTLY) continue; /* its causes differ */
    struct child child = run_child(collect_quietly_and_then_aloud, plan);
    bool matches = child.status == 0 && regexec(&lines, child.errors, 0, NULL, 0) == 0;
    if (!matches) puts(child.errors);
    CU_ASSERT(matches);
  }
  regfree(&lines);
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(test_counts_are_exact_after_a_collection),
      BRG_TEST(test_the_histogram_accounts_for_every_pause),
      BRG_TEST(test_the_allocated_total_never_falls_and_ends_exact),
      BRG_TEST(test_the_log_has_one_line_for_each_collection),
      {0},
  };
  return brg_test_main(argc, argv, tests);
}
