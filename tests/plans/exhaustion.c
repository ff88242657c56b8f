/* A full heap, absurd sizes and a small address space are errors that the VM recovers from. */
#include <setjmp.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "tests/plans/vm.h"

struct refusals {
  size_t count, last_bytes;
};

static void note_refusal(struct brg_mutator *mutator, size_t bytes) {
  struct refusals *refusals = vm_of(mutator)->test;
  *refusals = (struct refusals){refusals->count + 1, bytes};
}

static bool is_refused(struct vm *vm, size_t bytes) {
  struct brg_mutator *mutator = vm->main.mutator;
  struct refusals *refusals = vm->test;
  *refusals = (struct refusals){0};
  return !brg_alloc(mutator, bytes) && !brg_alloc_leaf(mutator, bytes) &&
         !brg_alloc_slow(mutator, BRG_SCANNED, bytes) && refusals->count == 3 &&
         refusals->last_bytes == bytes;
}

static void test_absurd_sizes_fail_at_once(void) {
  for (struct plan plan = {0}; next_plan(&plan, ANY_PLAN);) {
    struct vm vm = {.binding.out_of_memory = note_refusal, .test = &(struct refusals){0}};
    vm_start(&vm, plan, "heap-max=64M");
    vm_grow(&vm.main, &vm.global, 1000, NODE_BYTES);
    size_t refused = 0;
    for (size_t less = 0; less <= 8192; less++) refused += is_refused(&vm, SIZE_MAX - less);
    CU_ASSERT_EQUAL(refused, 8193);
    for (unsigned power = 26; power < 64; power++) CU_ASSERT(is_refused(&vm, (size_t)1 << power));
    CU_ASSERT_EQUAL(brg_heap_stats(vm.heap).collections, 0);
    vm_grow(&vm.main, &vm.global, 10, MIB);
    CU_ASSERT_EQUAL(vm_length(vm.global), 1010);
    vm_stop(&vm);
  }
}

static void test_no_bytes_make_a_distinct_object(void) {
  for (struct plan plan = {0}; next_plan(&plan, ANY_PLAN);) {
    struct vm vm = {0};
    vm_start(&vm, plan, "heap-max=4M");
    brg_ref first = brg_alloc_leaf(vm.main.mutator, 0), second = brg_alloc_leaf(vm.main.mutator, 0);
    CU_ASSERT(first && second && first != second);
    vm_stop(&vm);
  }
}

static void fill_and_recover(struct plan plan, unsigned forbids, size_t node_bytes) {
  size_t limit = sanitized ? 4 * MIB : 16 * MIB;
  struct refusals refusals = {0};
  struct vm vm = {.binding.out_of_memory = note_refusal, .forbids = forbids, .test = &refusals};
  vm_start(&vm, plan, "heap-max=%zu", limit);
  size_t fitted = vm_grow(&vm.main, &vm.global, SIZE_MAX, node_bytes);
  /* gen-immix keeps a tenth to copy into. */
  CU_ASSERT(fitted * node_bytes > limit / 100 * 85 && fitted * node_bytes <= limit);
  CU_ASSERT(refusals.count == 1 && refusals.last_bytes == node_bytes);
  CU_ASSERT_EQUAL(vm_length(vm.global), fitted);
  CU_ASSERT(brg_heap_stats(vm.heap).collections < 60);
  vm.global = NULL;
  /* In a different size, so that whole pages must come back. */
  size_t again = vm_grow(&vm.main, &vm.global, limit / 2 / KIB, KIB);
  CU_ASSERT_EQUAL(again == limit / 2 / KIB, (plan.traits & COLLECTS) != 0);
  vm_stop(&vm);
}

static void test_a_full_heap_fails_an_allocation_and_recovers(void) {
  for (struct plan plan = {0}; next_plan(&plan, ANY_PLAN);) {
    fill_and_recover(plan, 0, NODE_BYTES);
    fill_and_recover(plan, 0, 64 * KIB);
    if (plan.traits & MAY_STAY) fill_and_recover(plan, BRG_MOVING, NODE_BYTES);
  }
}

static void jump_out(struct brg_mutator *mutator, size_t bytes) {
  (void)bytes;
  longjmp(*(jmp_buf *)vm_of(mutator)->test, 1);
}

static bool filling_jumps_out(struct vm *vm) {
  if (setjmp(*(jmp_buf *)vm->test)) return true;
  vm_grow(&vm->main, &vm->global, SIZE_MAX, KIB);
  return false;
}

static void test_the_callback_may_leave_by_longjmp(void) {
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    jmp_buf handler;
    struct vm vm = {.binding.out_of_memory = jump_out, .test = &handler};
    vm_start(&vm, plan, "heap-max=2M");
    for (int round = 0; round < 3; round++) {
      CU_ASSERT(filling_jumps_out(&vm));
      CU_ASSERT(vm_length(vm.global) > 1500);
      vm.global = NULL;
    }
    vm_stop(&vm);
  }
}

static void *churn_beside_others(void *vm) {
  struct vm_thread thread;
  vm_attach(vm, &thread);
  bool fitted = vm_churn(&thread, scaled(64 * MIB), MIB);
  brg_detach(thread.mutator);
  return fitted ? vm : NULL;
}

static void test_others_cannot_take_the_room_that_a_collection_made(void) {
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct vm vm = {0};
    vm_start(&vm, plan, "heap-max=2M");
    pthread_t threads[4];
    for (size_t i = 0; i < 4; i++) threads[i] = start_thread(churn_beside_others, &vm);
    for (size_t i = 0; i < 4; i++) CU_ASSERT_PTR_NOT_NULL(vm_join(&vm, threads[i]));
    vm_stop(&vm);
  }
}

static bool start_in_a_gibibyte(struct plan plan) {
  if (setrlimit(RLIMIT_AS, &(struct rlimit){1024 * MIB, 1024 * MIB}) != 0) return false;
  static const char *const limits[] = {"auto", "64M"};
  for (size_t i = 0; i < 2; i++) {
    struct vm vm = {0};
    vm_start(&vm, plan, "heap-max=%s", limits[i]);
    if (!vm_churn(&vm.main, 32 * MIB, 64)) return false;
    vm_stop(&vm);
  }
  struct brg_error error = {0};
  struct brg_heap_spec spec = {&(struct brg_binding){.scan = vm_scan}, .options = "heap-max=4G"};
  bool refused = !brg_heap_create(&spec, &error) && error.status == BRG_NO_MEMORY;
  fputs(error.message, stderr);
  return refused;
}

static void test_an_address_space_limit_is_met_or_named(void) {
  for (struct plan plan = {0}; !sanitized && next_plan(&plan, ANY_PLAN);) {
    struct child child = run_child(start_in_a_gibibyte, plan);
    CU_ASSERT_EQUAL(child.status, 0);
    CU_ASSERT(strstr(child.errors, "4096 MiB") && strstr(child.errors, "1024 MiB"));
  }
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(test_absurd_sizes_fail_at_once),
      BRG_TEST(test_no_bytes_make_a_distinct_object),
      BRG_TEST(test_a_full_heap_fails_an_allocation_and_recovers),
      BRG_TEST(test_the_callback_may_leave_by_longjmp),
      BRG_TEST(test_others_cannot_take_the_room_that_a_collection_made),
      BRG_TEST(test_an_address_space_limit_is_met_or_named),
      {0},
  };
  return brg_test_main(argc, argv, tests);
}
