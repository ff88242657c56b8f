/* A C++ exception that passes through brg_ramp_up. */
#include "tests/pacing/thrower.h"
#include "tests/plans/vm.h"

static void fail_midway(struct brg_mutator *mutator, void *vm) {
  vm_churn(&((struct vm *)vm)->main, 64 * KIB, NODE_BYTES);
  brg_ramp_up_begin(mutator);
  vm_churn(&((struct vm *)vm)->main, 32 * KIB, NODE_BYTES);
  throw_exception();
}

static void load(void *vm) { brg_ramp_up(((struct vm *)vm)->main.mutator, fail_midway, vm); }

static void test_an_exception_abandons_the_phases_that_it_leaves(void) {
  struct vm vm = {0};
  vm_start(&vm, (struct plan){"auto"}, "heap-max=64M");
  struct brg_ramp outer = brg_ramp_up_begin(vm.main.mutator);
  vm_churn(&vm.main, KIB, NODE_BYTES);
  CU_ASSERT(catch_exception(load, &vm));
  CU_ASSERT_EQUAL(brg_ramp_current(vm.main.mutator).depth, outer.depth);
  CU_ASSERT_EQUAL(brg_heap_stats(vm.heap).resumed_bytes, 96 * KIB);
  CU_ASSERT_EQUAL(brg_ramp_up_end(vm.main.mutator, outer).bytes, KIB);
  vm_stop(&vm);
}

int main(int argc, char **argv) {
  return brg_test_main(argc, argv,
                       (const struct brg_test[]){
                           BRG_TEST(test_an_exception_abandons_the_phases_that_it_leaves), {0}});
}
