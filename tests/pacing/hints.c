/* What ramp-ups and the limits do to collections and to memory. */
#include "tests/plans/vm.h"

static struct brg_stats stats_of(struct vm *vm) { return brg_heap_stats(vm->heap); }

static void grow(struct vm_thread *thread, brg_ref *list, size_t bytes) {
  CU_ASSERT_EQUAL(vm_grow(thread, list, bytes / KIB, KIB), bytes / KIB);
}

/* Returns the most memory that the heap held meanwhile. */
static uint64_t churn(struct vm *vm, size_t bytes) {
  uint64_t peak = 0;
  for (size_t done = 0; done < bytes; done += 256 * KIB) {
    CU_ASSERT_FATAL(vm_churn(&vm->main, 256 * KIB, KIB));
    uint64_t now = stats_of(vm).heap_bytes;
    if (now > peak) peak = now;
  }
  return peak;
}

static void test_a_nested_load_is_not_traced_and_pacing_then_resumes(void) {
  const size_t half = scaled(100 * MIB) + (sanitized ? 8 * MIB : 0);
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct vm unhinted = {0};
    vm_start(&unhinted, plan, "workers=1");
    grow(&unhinted.main, &unhinted.global, 2 * half);
    CU_ASSERT(stats_of(&unhinted).collections >= 2);
    vm_stop(&unhinted);

    struct vm vm = {0};
    vm_start(&vm, plan, "workers=1,heap-max=%zu", 7 * half);
    struct brg_ramp outer = brg_ramp_up_begin(vm.main.mutator);
    grow(&vm.main, &vm.global, half);
    struct brg_ramp inner = brg_ramp_up_begin(vm.main.mutator);
    grow(&vm.main, &vm.global, half);
    struct brg_work work[] = {brg_ramp_up_end(vm.main.mutator, inner), {0}};
    work[1] = brg_ramp_up_end(vm.main.mutator, outer);
    CU_ASSERT_EQUAL(stats_of(&vm).pauses, 0);
    for (size_t i = 0; i < 2; i++) brg_ramp_down(vm.heap, work[i]);
    CU_ASSERT_EQUAL(stats_of(&vm).resumed_bytes, 2 * half);

    CU_ASSERT(churn(&vm, half) <= 7 * half);
    CU_ASSERT_EQUAL(stats_of(&vm).collections, 1); /* the debt is paid once */
    CU_ASSERT(churn(&vm, 3 * half) <= 7 * half);
    CU_ASSERT(stats_of(&vm).collections >= 2 && stats_of(&vm).collections <= 6);
    CU_ASSERT_EQUAL(vm_length(vm.global), 2 * half / KIB);
    vm_stop(&vm);
  }
}

static void test_suspended_bytes_raise_the_next_budget(void) {
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct vm vm = {0};
    vm_start(&vm, plan, "workers=1,space-overhead=100");
    struct brg_ramp ramp = brg_ramp_up_begin(vm.main.mutator);
    grow(&vm.main, &vm.global, 16 * MIB);
    brg_ramp_up_end(vm.main.mutator, ramp);
    churn(&vm, 16 * MIB);
    CU_ASSERT_EQUAL(stats_of(&vm).pauses, 0);
    churn(&vm, 6 * MIB);
    CU_ASSERT(stats_of(&vm).pauses > 0);
    vm_stop(&vm);
  }
}

static void test_heap_max_beats_a_wrong_hint(void) {
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct vm vm = {0};
    vm_start(&vm, plan, "heap-max=8M");
    brg_ramp_up_begin(vm.main.mutator);
    grow(&vm.main, &vm.global, 2 * MIB);
    CU_ASSERT(churn(&vm, 32 * MIB) <= 8 * MIB);
    CU_ASSERT_EQUAL(vm_length(vm.global), 2 * KIB);
    vm_stop(&vm);
  }
}

static void test_the_soft_limit_holds_in_a_phase_and_outside(void) {
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    for (int ramps = 0; ramps < 2; ramps++) {
      struct vm vm = {0};
      vm_start(&vm, plan, "workers=1,heap-soft-max=16M,space-overhead=1000");
      grow(&vm.main, &vm.global, 4 * MIB);
      if (ramps) brg_ramp_up_begin(vm.main.mutator);
      CU_ASSERT(churn(&vm, 48 * MIB) <= 18 * MIB); /* a huge page is charged whole */
      vm_stop(&vm);
    }
  }
}

static void test_the_soft_limit_gives_way_to_live_data(void) {
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct vm vm = {0};
    vm_start(&vm, plan, "workers=1,heap-soft-max=4M");
    grow(&vm.main, &vm.global, 12 * MIB);
    uint64_t before = stats_of(&vm).collections;
    churn(&vm, 16 * MIB);
    CU_ASSERT(stats_of(&vm).collections - before <= 16);
    CU_ASSERT_EQUAL(vm_length(vm.global), 12 * KIB);
    vm_stop(&vm);
  }
}

static void test_a_slow_leak_is_reported_before_collections_run_back_to_back(void) {
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    const size_t limit = sanitized ? 16 * MIB : 64 * MIB;
    struct vm vm = {0};
    vm_start(&vm, plan, "workers=1,heap-max=%zu,min-free=4", limit);
    grow(&vm.main, &vm.global, limit / KIB * 80 / 100 * KIB); /* gen-immix keeps a tenth free */
    struct brg_stats before = stats_of(&vm);
    while (vm_grow(&vm.main, &vm.global, 1, KIB) && vm_churn(&vm.main, 16 * KIB, KIB)) {
    }
    struct brg_stats after = stats_of(&vm);
    CU_ASSERT((after.collections - before.collections) * (limit / 512) <
              after.allocated_bytes - before.allocated_bytes);
    CU_ASSERT(vm_length(vm.global) * KIB < limit / 100 * 96);
    vm_stop(&vm);
  }
}

static void take_a_turn(struct brg_mutator *mutator, void *peak) {
  uint64_t now = churn(vm_of(mutator), 256 * KIB);
  if (now > *(uint64_t *)peak) *(uint64_t *)peak = now;
}

static void test_an_event_loop_that_allocates_only_in_phases_stays_small(void) {
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct vm vm = {0};
    vm_start(&vm, plan, "workers=1");
    vm_plant(&vm.main, &vm.global, 12);
    uint64_t peak = 0;
    for (size_t turn = 0; turn < 160; turn++)
      brg_ramp_down(vm.heap, brg_ramp_up(vm.main.mutator, take_a_turn, &peak));
    CU_ASSERT(peak <= 12 * MIB);
    vm_stop(&vm);
  }
}

static void *churn_as_another_thread(void *vm) {
  struct vm_thread thread;
  vm_attach(vm, &thread);
  vm_churn(&thread, 24 * MIB, KIB);
  brg_detach(thread.mutator);
  return NULL;
}

static void test_other_threads_are_paced_as_usual(void) {
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct vm vm = {0};
    vm_start(&vm, plan, "workers=1");
    struct brg_ramp ramp = brg_ramp_up_begin(vm.main.mutator);
    grow(&vm.main, &vm.global, 8 * KIB);
    vm_join(&vm, start_thread(churn_as_another_thread, &vm));
    CU_ASSERT(stats_of(&vm).collections >= 3);
    CU_ASSERT_EQUAL(brg_ramp_up_end(vm.main.mutator, ramp).bytes, 8 * KIB);
    vm_stop(&vm);
  }
}

/* The verifier aborts at a reference from an old object that the cards do not cover. */
static void test_objects_born_in_a_phase_take_young_referents_without_a_barrier(void) {
  for (struct plan plan = {0}; next_plan(&plan, HAS_NURSERY);) {
    struct vm vm = {0};
    vm_start(&vm, plan, "verify=on");
    vm_plant(&vm.main, &vm.main.roots[1], 16);
    brg_collect(vm.main.mutator);
    for (uint64_t round = 1; round <= 8; round++) {
      vm.main.roots[0] = vm_new(&vm.main, 0, round);
      struct brg_ramp ramp = brg_ramp_up_begin(vm.main.mutator);
      brg_ref holder = vm_new(&vm.main, round % 2 ? 2 : 4096, round);
      holder->slots[0] = vm.global;
      holder->slots[1] = vm.main.roots[0];
      vm.global = holder;
      vm.main.roots[0] = NULL;
      brg_ramp_up_end(vm.main.mutator, ramp);
      churn(&vm, 3 * MIB);
    }
    CU_ASSERT(stats_of(&vm).collections > stats_of(&vm).full_collections);
    CU_ASSERT_EQUAL(vm_length(vm.global), 8);
    for (brg_ref holder = vm.global; holder; holder = holder->slots[0])
      CU_ASSERT_EQUAL(holder->slots[1]->number, holder->number);
    vm_stop(&vm);
  }
}

static void test_a_phase_does_no_marking_and_its_ramp_down_is_paid_in_slices(void) {
  for (struct plan plan = {0}; next_plan(&plan, MARKS_CONCURRENTLY);) {
    struct vm vm = {0};
    vm_start(&vm, plan, "workers=1,pause-goal=100us");
    vm_plant(&vm.main, &vm.global, 17);
    brg_collect(vm.main.mutator);
    struct brg_stats before = stats_of(&vm);
    while (stats_of(&vm).pauses == before.pauses) vm_churn(&vm.main, KIB, KIB);
    before = stats_of(&vm); /* a cycle has just begun */

    struct brg_ramp ramp = brg_ramp_up_begin(vm.main.mutator);
    churn(&vm, 16 * MIB);
    struct brg_work work = brg_ramp_up_end(vm.main.mutator, ramp);
    CU_ASSERT_EQUAL(stats_of(&vm).slices, before.slices);
    CU_ASSERT_EQUAL(stats_of(&vm).pauses, before.pauses);

    brg_ramp_down(vm.heap, work);
    while (stats_of(&vm).collections == before.collections) vm_churn(&vm.main, KIB, KIB);
    CU_ASSERT(stats_of(&vm).slices >= before.slices + 3);
    CU_ASSERT_EQUAL(stats_of(&vm).fell_behind, 0);
    vm_stop(&vm);
  }
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(test_a_nested_load_is_not_traced_and_pacing_then_resumes),
      BRG_TEST(test_suspended_bytes_raise_the_next_budget),
      BRG_TEST(test_heap_max_beats_a_wrong_hint),
      BRG_TEST(test_the_soft_limit_holds_in_a_phase_and_outside),
      BRG_TEST(test_the_soft_limit_gives_way_to_live_data),
      BRG_TEST(test_a_slow_leak_is_reported_before_collections_run_back_to_back),
      BRG_TEST(test_an_event_loop_that_allocates_only_in_phases_stays_small),
      BRG_TEST(test_other_threads_are_paced_as_usual),
      BRG_TEST(test_objects_born_in_a_phase_take_young_referents_without_a_barrier),
      BRG_TEST(test_a_phase_does_no_marking_and_its_ramp_down_is_paid_in_slices),
      {0},
  };
  return brg_test_main(argc, argv, tests);
}
