/* Each child breaks a rule, having first written the lines that the verifier's report must hold. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "tests/plans/vm.h"

#define EXPECT(format, ...) fprintf(stderr, "expect " format "\n", __VA_ARGS__)

static void check_report(bool (*misbehave)(struct plan plan), unsigned traits) {
  for (struct plan plan = {0}; next_plan(&plan, traits);) {
    struct child child = run_child(misbehave, plan);
    CU_ASSERT(WIFSIGNALED(child.status) && WTERMSIG(child.status) == SIGABRT);
    char *report = strstr(child.errors, "brigade: verify"), *rest = child.errors;
    CU_ASSERT(report && report > child.errors);
    while (report && rest < report) {
      const char *expected = strsep(&rest, "\n") + strlen("expect ");
      if (strstr(report, expected)) continue;
      printf("\n'%s' is missing from\n%s", expected, report);
      CU_FAIL("the report is incomplete");
    }
  }
}

static void expect_step(brg_ref holder) {
  EXPECT("slot %p, at offset 16 of object %p, holds %p", (void *)holder->slots, (void *)holder,
         (void *)holder->slots[0]);
}

/* Returns the last node of an old list of three, which the main thread holds. */
static brg_ref start_with_a_list(struct vm *vm, struct plan plan) {
  vm_start(vm, plan, "verify=on,workers=1");
  brg_mutator_set_name(vm->main.mutator, "100%s main");
  vm_grow(&vm->main, &vm->main.roots[1], 3, NODE_BYTES);
  brg_collect(vm->main.mutator);
  brg_ref first = vm->main.roots[1];
  EXPECT("root %p of thread '100%%s main' holds %p", (void *)&vm->main.roots[1], (void *)first);
  expect_step(first);
  expect_step(first->slots[0]);
  return first->slots[0]->slots[0];
}

static bool collect_with(struct vm *vm, brg_ref holder, void *bad, const char *fault) {
  brg_store(vm->main.mutator, holder, holder->slots, bad);
  EXPECT("before collection 2: slot %p holds %p, %s", (void *)holder->slots, bad, fault);
  expect_step(holder);
  brg_collect(vm->main.mutator);
  return true;
}

static bool point_into_an_object(struct plan plan) {
  struct vm vm = {0};
  brg_ref last = start_with_a_list(&vm, plan);
  return collect_with(&vm, last, last->slots, "which is the middle of an object");
}

static bool point_into_a_large_object(struct plan plan) {
  struct vm vm = {0};
  brg_ref last = start_with_a_list(&vm, plan), large = vm_new(&vm.main, 10000, 0);
  return collect_with(&vm, last, (char *)large + 64 * KIB, "which is the middle of an object");
}

static bool point_outside(struct plan plan) {
  struct vm vm = {0};
  return collect_with(&vm, start_with_a_list(&vm, plan), &vm, "which is outside the heap");
}

static void test_a_bad_reference_is_named_with_its_holder_and_path(void) {
  check_report(point_into_an_object, COLLECTS);
  check_report(point_into_a_large_object, COLLECTS);
  check_report(point_outside, COLLECTS);
}

static bool forget_a_root(struct plan plan) {
  struct vm vm = {0};
  vm_start(&vm, plan, "verify=on,workers=1");
  vm_grow(&vm.main, &vm.global, 1, NODE_BYTES);
  brg_ref forgotten = vm_new(&vm.main, 1, 0);
  brg_collect(vm.main.mutator);
  EXPECT("global root %p holds %p", (void *)&vm.global, (void *)vm.global);
  return collect_with(&vm, vm.global, forgotten, "which is free memory");
}

static void test_a_reference_that_missed_a_collection_is_caught(void) {
  check_report(forget_a_root, COLLECTS);
}

static bool break_the_end_of_a_long_list(struct plan plan) {
  struct vm vm = {0};
  vm_start(&vm, plan, "verify=on,workers=1");
  vm_grow(&vm.main, &vm.global, 10000, NODE_BYTES);
  brg_collect(vm.main.mutator);
  brg_ref last = vm.global;
  while (last->slots[0]) last = last->slots[0];
  EXPECT("%s", "  ...");
  expect_step(vm.global);
  EXPECT("global root %p", (void *)&vm.global);
  return collect_with(&vm, last, &vm, "which is outside the heap");
}

static void test_a_long_path_is_shown_by_its_ends(void) {
  check_report(break_the_end_of_a_long_list, COLLECTS);
}

static bool miss_the_barrier(struct plan plan) {
  struct vm vm = {0};
  vm_start(&vm, plan, "verify=on,workers=1");
  vm_grow(&vm.main, &vm.global, 50000, NODE_BYTES);
  EXPECT("%s", "a young object that was stored in an old one without the write barrier");
  EXPECT("%s", "at offset 16 of object"); /* a copying nursery will have moved it */
  for (int round = 0; round < 100; round++) {
    vm.main.roots[0] = vm.main.roots[0] ? vm.main.roots[0] : vm.global->slots[0];
    brg_ref young = vm_new(&vm.main, 0, 0);
    vm.global->slots[0] = young;
    vm_churn(&vm.main, MIB, KIB);
  }
  return true;
}

static void test_a_missed_barrier_is_caught(void) { check_report(miss_the_barrier, HAS_NURSERY); }

static void test_a_binding_may_allow_references_outside_the_heap(void) {
  static struct brg_object constant;
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct vm vm = {.binding.allows = BRG_EXTERNAL_REFS};
    vm_start(&vm, plan, "verify=on");
    vm.global = vm_new(&vm.main, 1, 0);
    vm.global->slots[0] = vm.main.roots[0] = &constant;
    brg_collect(vm.main.mutator);
    CU_ASSERT(vm.global->slots[0] == &constant && vm.main.roots[0] == &constant);
    CU_ASSERT_EQUAL(brg_heap_stats(vm.heap).live_objects, 1);
    vm_stop(&vm);
  }
}

static brg_ref backing;

static void scan_with_backing(brg_ref object, struct brg_visitor *visitor) {
  vm_scan(object, visitor);
  brg_visit(visitor, &backing);
}

static bool break_a_slot_outside_the_heap(struct plan plan) {
  struct vm vm = {.binding.scan = scan_with_backing};
  vm_start(&vm, plan, "verify=on,workers=1");
  vm.global = vm_new(&vm.main, 1, 0);
  backing = (brg_ref)(void *)vm.global->slots;
  EXPECT("slot %p, in no object but visited by the scan of object %p", (void *)&backing,
         (void *)vm.global);
  brg_collect(vm.main.mutator);
  return true;
}

static void test_a_slot_outside_the_heap_is_named_with_its_holder(void) {
  check_report(break_a_slot_outside_the_heap, COLLECTS);
}

enum { INSTANCE = 77 };

/* An instance reaches its layout through its class. */
static void scan_through_class(brg_ref object, struct brg_visitor *visitor) {
  vm_scan(object, visitor);
  if (object->number == INSTANCE && object->slots[0]) brg_visit(visitor, object->slots[0]->slots);
}

static void test_an_old_object_may_visit_a_slot_of_its_young_class(void) {
  for (struct plan plan = {0}; next_plan(&plan, HAS_NURSERY);) {
    struct vm vm = {.binding.scan = scan_through_class};
    vm_start(&vm, plan, "verify=on,workers=1,collect-every=10");
    vm.global = vm_new(&vm.main, 1, INSTANCE);
    for (uint64_t round = 0; round < 50; round++) {
      vm.main.roots[0] = vm_new(&vm.main, 0, 100 + round);
      brg_ref class = vm_new(&vm.main, 1, 0);
      class->slots[0] = vm.main.roots[0];
      brg_store(vm.main.mutator, vm.global, vm.global->slots, class);
    }
    CU_ASSERT_EQUAL(vm.global->slots[0]->slots[0]->number, 149);
    vm_stop(&vm);
  }
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(test_a_bad_reference_is_named_with_its_holder_and_path),
      BRG_TEST(test_a_reference_that_missed_a_collection_is_caught),
      BRG_TEST(test_a_long_path_is_shown_by_its_ends),
      BRG_TEST(test_a_missed_barrier_is_caught),
      BRG_TEST(test_a_binding_may_allow_references_outside_the_heap),
      BRG_TEST(test_a_slot_outside_the_heap_is_named_with_its_holder),
      BRG_TEST(test_an_old_object_may_visit_a_slot_of_its_young_class),
      {0},
  };
  return brg_test_main(argc, argv, tests);
}
