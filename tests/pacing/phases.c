/* What phases count, and how they nest, end and are abandoned. */
#include <setjmp.h>

#include "tests/plans/vm.h"

static void allocate(struct vm_thread *thread, size_t bytes) {
  CU_ASSERT(vm_churn(thread, bytes, NODE_BYTES));
}

static uint64_t resumed(struct vm *vm) { return brg_heap_stats(vm->heap).resumed_bytes; }

static void start(struct vm *vm) { vm_start(vm, (struct plan){"auto"}, "heap-max=64M"); }

static void test_a_phase_returns_exactly_its_bytes_across_collections(void) {
  for (struct plan plan = {0}; next_plan(&plan, ANY_PLAN);) {
    struct vm vm = {0};
    vm_start(&vm, plan, "heap-max=64M");
    allocate(&vm.main, 3 * KIB);
    struct brg_ramp ramp = brg_ramp_up_begin(vm.main.mutator);
    allocate(&vm.main, 100 * KIB);
    brg_collect(vm.main.mutator);
    allocate(&vm.main, KIB);
    CU_ASSERT(vm_churn(&vm.main, 64 * KIB, 64 * KIB));
    CU_ASSERT_EQUAL(brg_ramp_up_end(vm.main.mutator, ramp).bytes, 165 * KIB);
    allocate(&vm.main, 5 * KIB);
    brg_detach(vm.main.mutator);
    struct brg_stats stats = brg_heap_stats(vm.heap);
    CU_ASSERT_EQUAL(stats.allocated_bytes, 173 * KIB);
    CU_ASSERT_EQUAL(stats.suspended_bytes, 165 * KIB);
    CU_ASSERT_EQUAL(stats.resumed_bytes, 0);
    vm_stop(&vm);
  }
}

static void allocate_seven(struct brg_mutator *mutator, void *data) {
  (void)data;
  allocate(&vm_of(mutator)->main, 7 * KIB);
}

static void test_an_inner_phase_is_not_in_the_outer_one(void) {
  struct vm vm = {0};
  start(&vm);
  struct brg_ramp outer = brg_ramp_up_begin(vm.main.mutator);
  allocate(&vm.main, 2 * KIB);
  CU_ASSERT_EQUAL(brg_ramp_up(vm.main.mutator, allocate_seven, NULL).bytes, 7 * KIB);
  allocate(&vm.main, KIB);
  CU_ASSERT_EQUAL(brg_ramp_up_end(vm.main.mutator, outer).bytes, 3 * KIB);
  CU_ASSERT_EQUAL(resumed(&vm), 0);
  vm_stop(&vm);
}

static void test_phases_nest_deeply(void) {
  struct vm vm = {0};
  start(&vm);
  struct brg_ramp ramps[1000];
  for (size_t i = 0; i < 1000; i++) {
    ramps[i] = brg_ramp_up_begin(vm.main.mutator);
    allocate(&vm.main, i * NODE_BYTES);
  }
  for (size_t i = 1000; i-- > 0;)
    CU_ASSERT_EQUAL(brg_ramp_up_end(vm.main.mutator, ramps[i]).bytes, i * NODE_BYTES);
  vm_stop(&vm);
}

static void test_a_ramp_down_in_a_phase_resumes_in_full_and_leaves_its_count(void) {
  struct vm vm = {0};
  start(&vm);
  struct brg_work earlier = brg_ramp_up(vm.main.mutator, allocate_seven, NULL);
  struct brg_ramp ramp = brg_ramp_up_begin(vm.main.mutator);
  allocate(&vm.main, 2 * KIB);
  brg_ramp_down(vm.heap, earlier);
  CU_ASSERT_EQUAL(resumed(&vm), 7 * KIB);
  CU_ASSERT_EQUAL(brg_ramp_up_end(vm.main.mutator, ramp).bytes, 2 * KIB);
  vm_stop(&vm);
}

static void *ramp_down_a_mebibyte(void *heap) {
  brg_ramp_down(heap, (struct brg_work){MIB});
  return NULL;
}

static void test_work_is_a_plain_amount_that_any_thread_may_resume(void) {
  struct vm vm = {0};
  start(&vm);
  for (size_t times = 1; times <= 2; times++) {
    vm_join(&vm, start_thread(ramp_down_a_mebibyte, vm.heap));
    CU_ASSERT_EQUAL(resumed(&vm), times * MIB);
  }
  brg_ramp_down(vm.heap, (struct brg_work){UINT64_MAX});
  CU_ASSERT_EQUAL(resumed(&vm), UINT64_MAX);
  allocate(&vm.main, 512 * KIB);
  CU_ASSERT_EQUAL(brg_heap_stats(vm.heap).collections, 1);
  vm_stop(&vm);
}

static void test_ending_a_phase_abandons_those_inside_and_ending_it_again_does_nothing(void) {
  struct vm vm = {0};
  start(&vm);
  struct brg_ramp outer = brg_ramp_up_begin(vm.main.mutator);
  allocate(&vm.main, KIB);
  struct brg_ramp inner = brg_ramp_up_begin(vm.main.mutator);
  allocate(&vm.main, 4 * KIB);
  CU_ASSERT_EQUAL(brg_ramp_up_end(vm.main.mutator, outer).bytes, KIB);
  CU_ASSERT_EQUAL(brg_ramp_up_end(vm.main.mutator, inner).bytes, 0);
  CU_ASSERT_EQUAL(brg_ramp_up_end(vm.main.mutator, outer).bytes, 0);
  CU_ASSERT_EQUAL(resumed(&vm), 4 * KIB);
  vm_stop(&vm);
}

static void *exit_in_a_phase(void *vm) {
  static struct vm_thread thread;
  vm_attach(vm, &thread);
  brg_ramp_up_begin(thread.mutator);
  vm_churn(&thread, 9 * KIB, NODE_BYTES);
  return NULL;
}

static void test_a_thread_that_exits_in_a_phase_resumes_its_work(void) {
  struct vm vm = {0};
  start(&vm);
  vm_join(&vm, start_thread(exit_in_a_phase, &vm));
  CU_ASSERT_EQUAL(resumed(&vm), 9 * KIB);
  vm_stop(&vm);
}

static jmp_buf handler;

static void jump_out(struct brg_mutator *mutator, void *data) {
  allocate_seven(mutator, data);
  longjmp(handler, 1);
}

static void fail_in_a_phase(struct brg_mutator *mutator) {
  if (!setjmp(handler)) brg_ramp_up(mutator, jump_out, NULL);
}

static void test_unwinding_after_a_longjmp_resumes_the_work(void) {
  struct vm vm = {0};
  start(&vm);
  brg_ramp_up_begin(vm.main.mutator);
  struct brg_ramp noted = brg_ramp_current(vm.main.mutator);
  fail_in_a_phase(vm.main.mutator);
  brg_ramp_unwind(vm.main.mutator, noted);
  CU_ASSERT_EQUAL(resumed(&vm), 7 * KIB);
  CU_ASSERT_EQUAL(brg_ramp_current(vm.main.mutator).depth, 1);
  vm_stop(&vm);
}

static void test_allocation_notices_a_longjmp(void) {
  struct vm vm = {0};
  start(&vm);
  fail_in_a_phase(vm.main.mutator);
  allocate(&vm.main, 16 * MIB);
  struct brg_stats stats = brg_heap_stats(vm.heap);
  CU_ASSERT_EQUAL(brg_ramp_current(vm.main.mutator).depth, 0);
  CU_ASSERT(stats.suspended_bytes < MIB);
  CU_ASSERT_EQUAL(stats.resumed_bytes, stats.suspended_bytes);
  CU_ASSERT(stats.collections > 0);
  vm_stop(&vm);
}

static void test_the_next_phase_notices_a_longjmp(void) {
  struct vm vm = {0};
  start(&vm);
  for (size_t failures = 0; failures < 3; failures++) fail_in_a_phase(vm.main.mutator);
  CU_ASSERT_EQUAL(brg_ramp_up_begin(vm.main.mutator).depth, 1);
  CU_ASSERT_EQUAL(resumed(&vm), 21 * KIB);
  vm_stop(&vm);
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(test_a_phase_returns_exactly_its_bytes_across_collections),
      BRG_TEST(test_an_inner_phase_is_not_in_the_outer_one),
      BRG_TEST(test_phases_nest_deeply),
      BRG_TEST(test_a_ramp_down_in_a_phase_resumes_in_full_and_leaves_its_count),
      BRG_TEST(test_work_is_a_plain_amount_that_any_thread_may_resume),
      BRG_TEST(test_ending_a_phase_abandons_those_inside_and_ending_it_again_does_nothing),
      BRG_TEST(test_a_thread_that_exits_in_a_phase_resumes_its_work),
      BRG_TEST(test_unwinding_after_a_longjmp_resumes_the_work),
      BRG_TEST(test_allocation_notices_a_longjmp),
      BRG_TEST(test_the_next_phase_notices_a_longjmp),
      {0},
  };
  return brg_test_main(argc, argv, tests);
}
