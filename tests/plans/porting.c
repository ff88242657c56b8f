/* The options that bring out a binding's faults, and plans of a VM's own. */
#include <string.h>

#include "tests/plans/vm.h"

static void test_collect_every_counts_allocations_of_any_size(void) {
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    for (unsigned period = 1; period <= 7; period += 6) {
      struct vm vm = {0};
      vm_start(&vm, plan, "collect-every=%u,workers=1", period);
      for (size_t i = 0; i < 210; i++)
        vm_grow(&vm.main, &vm.global, 1, i % 10 ? NODE_BYTES : 10000);
      struct brg_stats stats = brg_heap_stats(vm.heap);
      /* A concurrent collection takes a pause to begin, and at least one to end. */
      CU_ASSERT(plan.traits & MARKS_CONCURRENTLY
                    ? stats.pauses >= 210 / period && stats.concurrent_collections > 0
                    : stats.collections == 210 / period);
      CU_ASSERT_EQUAL(vm_length(vm.global), 210);
      vm_stop(&vm);
    }
  }
}

static void test_collect_every_counts_allocations_outside_the_heap(void) {
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct vm vm = {0};
    vm_start(&vm, plan, "collect-every=1,workers=1");
    brg_external_allocated(vm.main.mutator, &vm, 1);
    CU_ASSERT_EQUAL(brg_heap_stats(vm.heap).pauses, 1);
    vm_stop(&vm);
  }
}

static void test_move_everything_poisons_what_a_forgotten_root_points_at(void) {
  unsigned char poison[NODE_BYTES];
  memset(poison, BRG_POISON_BYTE, sizeof poison);
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct vm vm = {0};
    vm_start(&vm, plan, "move-everything=on");
    vm_grow(&vm.main, &vm.global, 10, NODE_BYTES);
    for (int round = 0; round < 10; round++) {
      brg_ref forgotten = vm.global;
      brg_collect(vm.main.mutator);
      CU_ASSERT(vm.global != forgotten && vm_length(vm.global) == 10);
      CU_ASSERT_EQUAL(memcmp((void *)forgotten, poison, sizeof poison), 0);
    }
    vm_stop(&vm);
  }
}

static unsigned evacuations_asked;

static struct brg_evacuation evacuate_every_other_time(const struct brg_occupancy *occupancy) {
  return (struct brg_evacuation){.everything =
                                     occupancy->used_bytes > 0 && evacuations_asked++ % 2};
}

static void test_a_vm_may_bring_a_plan_of_its_own(void) {
  static const struct brg_plan sticky_lines = {.name = "sticky-lines",
                                               .layout = BRG_LINES,
                                               .nursery = BRG_STICKY_NURSERY,
                                               .evacuate = evacuate_every_other_time};
  struct vm vm = {.own_plan = &sticky_lines};
  vm_start(&vm, (struct plan){"auto"}, "verify=on");
  struct brg_option_value value;
  CU_ASSERT(!brg_heap_option(vm.heap, "plan", &value, NULL) && !strcmp(value.text, "sticky-lines"));
  vm_grow(&vm.main, &vm.global, 20000, NODE_BYTES);
  for (int round = 0; round < 4; round++) {
    brg_ref before = vm.global;
    brg_collect(vm.main.mutator);
    CU_ASSERT_EQUAL(vm.global != before, round % 2);
  }
  vm_provoke_collection(&vm.main);
  struct brg_stats stats = brg_heap_stats(vm.heap);
  CU_ASSERT(stats.collections > stats.full_collections && vm_length(vm.global) == 20000);
  vm_stop(&vm);
}

static void test_what_a_plan_or_binding_cannot_do_is_refused_at_creation(void) {
  static const struct {
    struct brg_plan plan;
    const char *options, *words;
  } cases[] = {
      {{NULL}, "", "no name"},
      {{"mine", .copy_reserve = 0.75}, "", "copy_reserve"},
      {{"mine", .concurrent = true, .layout = BRG_LINES}, "", "is concurrent"},
      {{"mine", .concurrent = true, .nursery = BRG_STICKY_NURSERY}, "", "is concurrent"},
      {{"mine", .concurrent = true}, "", "BRG_BARRIER"},
      {{"mine", .nursery = BRG_STICKY_NURSERY}, "", "BRG_BARRIER"},
      {{"mine", .nursery = BRG_COPYING_NURSERY}, "", "BRG_MOVING"},
      {{"mine"}, "move-everything=on", "BRG_MOVING"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    struct brg_error error = {0};
    struct brg_heap_spec spec = {&(struct brg_binding){.scan = vm_scan},
                                 .options = cases[i].options, .plan = &cases[i].plan};
    CU_ASSERT_PTR_NULL(brg_heap_create(&spec, &error));
    CU_ASSERT(error.status == BRG_INVALID && strstr(error.message, cases[i].words));
  }
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(test_collect_every_counts_allocations_of_any_size),
      BRG_TEST(test_collect_every_counts_allocations_outside_the_heap),
      BRG_TEST(test_move_everything_poisons_what_a_forgotten_root_points_at),
      BRG_TEST(test_a_vm_may_bring_a_plan_of_its_own),
      BRG_TEST(test_what_a_plan_or_binding_cannot_do_is_refused_at_creation),
      {0},
  };
  return brg_test_main(argc, argv, tests);
}
