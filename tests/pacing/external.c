/* Memory outside the heap that objects own. */
#include <stdlib.h>

#include "tests/plans/vm.h"

enum { BUFFER_BYTES = 100 * KIB };

static void free_buffer(struct brg_mutator *mutator, brg_ref owner, void *buffer) {
  (void)owner;
  brg_external_freed(brg_mutator_heap(mutator), buffer, BUFFER_BYTES);
  free(buffer);
}

/* Leaves the owner in the first root. Returns the bytes of all buffers that are outstanding. */
static uint64_t make_owner(struct vm *vm) {
  struct brg_mutator *mutator = vm->main.mutator;
  void *buffer = malloc(BUFFER_BYTES);
  vm->main.roots[0] = vm_new(&vm->main, 2, 0);
  CU_ASSERT_EQUAL(
      brg_finalize(mutator, vm->main.roots[0], (struct brg_finalizer){free_buffer, buffer}),
      BRG_OK);
  brg_external_allocated(mutator, buffer, BUFFER_BYTES);
  uint64_t outstanding = brg_heap_stats(vm->heap).external_bytes;
  brg_run_finalizers(mutator);
  return outstanding;
}

static void free_all_and_stop(struct vm *vm) {
  vm->global = vm->main.roots[0] = NULL;
  brg_collect(vm->main.mutator);
  brg_run_finalizers(vm->main.mutator);
  CU_ASSERT_EQUAL(brg_heap_stats(vm->heap).external_bytes, 0);
  vm_stop(vm);
}

/* Each owner lasts until `window` more have been made. Returns the peak of their buffers. */
static uint64_t pass_through(struct vm *vm, size_t owners, size_t window) {
  uint64_t peak = 0;
  vm->global = vm_new(&vm->main, window, 0);
  for (size_t i = 0; i < owners; i++) {
    uint64_t outstanding = make_owner(vm);
    if (outstanding > peak) peak = outstanding;
    brg_store(vm->main.mutator, vm->global, &vm->global->slots[i % window], vm->main.roots[0]);
  }
  return peak;
}

static void test_reported_bytes_trigger_collections(void) {
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct vm vm = {0};
    vm_start(&vm, plan, "heap-min=32M,heap-max=32M");
    CU_ASSERT(pass_through(&vm, scaled(50000), 1) < 128 * MIB);
    free_all_and_stop(&vm);
  }
}

static void test_buffers_whose_owners_die_old_are_freed_too(void) {
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct vm vm = {0};
    vm_start(&vm, plan, "workers=1");
    vm_plant(&vm.main, &vm.main.roots[1], 15);
    CU_ASSERT(pass_through(&vm, scaled(16000), 100) < 40 * MIB);
    free_all_and_stop(&vm);
  }
}

static void test_lasting_buffers_earn_their_overhead(void) {
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct vm vm = {0};
    vm_start(&vm, plan, "workers=1");
    for (size_t i = 0; i < 4096; i++) brg_external_allocated(vm.main.mutator, NULL, MIB);
    CU_ASSERT(brg_heap_stats(vm.heap).collections < 40);
    vm_stop(&vm);
  }
}

static void test_a_phase_suspends_reported_bytes(void) {
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct vm vm = {0};
    vm_start(&vm, plan, "workers=1,heap-max=8M");
    struct brg_ramp ramp = brg_ramp_up_begin(vm.main.mutator);
    for (size_t i = 0; i < 100; i++) brg_external_allocated(vm.main.mutator, NULL, MIB);
    struct brg_work work = brg_ramp_up_end(vm.main.mutator, ramp);
    CU_ASSERT_EQUAL(work.bytes, 100 * MIB);
    CU_ASSERT_EQUAL(brg_heap_stats(vm.heap).pauses, 0);
    brg_ramp_down(vm.heap, work);
    brg_external_allocated(vm.main.mutator, NULL, 1);
    CU_ASSERT_EQUAL(brg_heap_stats(vm.heap).pauses, 1);
    vm_stop(&vm);
  }
}

static void test_absurd_reports_saturate(void) {
  struct vm vm = {0};
  vm_start(&vm, (struct plan){"auto"}, "heap-max=8M");
  for (int i = 0; i < 2; i++) brg_external_allocated(vm.main.mutator, NULL, SIZE_MAX);
  CU_ASSERT_EQUAL(brg_heap_stats(vm.heap).external_bytes, UINT64_MAX);
  CU_ASSERT(vm_churn(&vm.main, 16 * MIB, KIB));
  for (int i = 0; i < 2; i++) brg_external_freed(vm.heap, NULL, SIZE_MAX);
  CU_ASSERT_EQUAL(brg_heap_stats(vm.heap).external_bytes, 0);
  vm_stop(&vm);
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(test_reported_bytes_trigger_collections),
      BRG_TEST(test_buffers_whose_owners_die_old_are_freed_too),
      BRG_TEST(test_lasting_buffers_earn_their_overhead),
      BRG_TEST(test_a_phase_suspends_reported_bytes),
      BRG_TEST(test_absurd_reports_saturate),
      {0},
  };
  return brg_test_main(argc, argv, tests);
}
