/* What an exact profile says, in every plan. */
#include <brigade/conservative.h>

#include "tests/profile/fixture.h"

static void hold(struct vm *vm, const char *name, brg_ref *list, size_t count, size_t bytes) {
  site = name;
  CU_ASSERT_EQUAL(vm_grow(&vm->main, list, count, bytes), count);
}

static void churn(struct vm *vm, size_t total, size_t bytes) {
  site = "churn";
  CU_ASSERT(vm_churn(&vm->main, total, bytes));
}

static void check_peak_is_what_was_held(struct plan plan, const char *options) {
  struct vm vm = {0};
  start_profiled(&vm, plan, options);
  brg_ref *roots = vm.main.roots;
  hold(&vm, "lasting", &roots[0], 3000, 32);
  hold(&vm, "large", &roots[1], 10, 12 * KIB);
  churn(&vm, 12 * MIB, 512);
  hold(&vm, "brief", &roots[2], 5000, 96);
  brg_collect(vm.main.mutator);
  uint64_t live_bytes = brg_heap_stats(vm.heap).live_bytes;
  roots[2] = NULL;
  churn(&vm, 12 * MIB, 1024);
  brg_collect(vm.main.mutator);
  hold(&vm, "later", &roots[2], 4000, 96);
  brg_collect(vm.main.mutator);

  json_auto_t *report = request_report(&vm);
  CU_ASSERT_EQUAL(amount(report, NULL, "peak"), (int64_t)live_bytes);
  CU_ASSERT_EQUAL(amount(report, "lasting", "peak"), 96000);
  CU_ASSERT_EQUAL(amount(report, "large", "peak"), 120 * KIB);
  CU_ASSERT_EQUAL(amount(report, "brief", "peak"), 480000);
  CU_ASSERT_EQUAL(amount(report, "churn", "peak"), 0);
  CU_ASSERT_EQUAL(amount(report, "later", "peak"), 0);
  CU_ASSERT(amount(report, "churn", "high_water") > 480000);
  CU_ASSERT_EQUAL(amount(report, "brief", "now"), 0);
  CU_ASSERT_EQUAL(amount(report, "later", "now"), 384000);
  CU_ASSERT_EQUAL(amount(report, "brief", "objects"), 5000);
  struct brg_stats stats = brg_heap_stats(vm.heap);
  CU_ASSERT_EQUAL(amount(report, NULL, "now"), (int64_t)stats.live_bytes);
  CU_ASSERT_EQUAL(amount(report, NULL, "allocated"), (int64_t)stats.allocated_bytes);
  CU_ASSERT(stats.collections > 3);
  vm_stop(&vm);
}

static void test_the_peak_is_what_was_held_and_not_the_garbage(void) {
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);)
    check_peak_is_what_was_held(plan, "profile-exact=on,heap-max=8M,verify=on");
}

static void test_records_follow_objects_that_move(void) {
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);)
    check_peak_is_what_was_held(plan, "profile-exact=on,heap-max=8M,move-everything=on");
}

/* Nursery and concurrent collections too: the profile has in use what the collector has. */
static void test_every_collection_ends_the_records_of_what_it_frees(void) {
  static const char *const names[] = {"a", "b", "c"};
  uint64_t random = brg_test_seed();
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct vm vm = {.pool = pool_with(&eager_policy, 3)};
    start_profiled(&vm, plan, "profile-exact=on,collect-every=499");
    struct brg_stats stats = {0};
    for (uint64_t checked = 0; checked < (sanitized ? 8 : 40);) {
      brg_ref *list = &vm.main.roots[brg_test_random(&random, 4)];
      if (brg_test_random(&random, 500) == 0) *list = NULL;
      size_t bytes = (size_t)NODE_BYTES << brg_test_random(&random, 4);
      hold(&vm, names[brg_test_random(&random, 3)], list, 1, bytes);
      stats = brg_heap_stats(vm.heap);
      if (stats.collections == checked) continue;
      checked = stats.collections;
      CU_ASSERT_EQUAL(amount_now(&vm, NULL, "now"), (int64_t)(stats.live_bytes + bytes));
    }
    if (plan.traits & HAS_NURSERY) CU_ASSERT(stats.full_collections < stats.collections);
    if (plan.traits & MARKS_CONCURRENTLY) CU_ASSERT(stats.concurrent_collections > 0);
    vm_stop(&vm);
    brg_pool_destroy(vm.pool);
  }
}

static void test_garbage_born_during_concurrent_marking_is_not_held(void) {
  for (struct plan plan = {0}; next_plan(&plan, MARKS_CONCURRENTLY);) {
    struct vm vm = {0};
    start_profiled(&vm, plan, "profile-exact=on,workers=1");
    hold(&vm, "lasting", &vm.global, 20000, 32);
    while (brg_heap_stats(vm.heap).concurrent_collections < 3) churn(&vm, 64 * KIB, 1024);
    json_auto_t *report = request_report(&vm);
    CU_ASSERT(amount(report, "churn", "now") > (int64_t)(64 * KIB));
    CU_ASSERT_EQUAL(amount(report, "churn", "peak"), 0);
    CU_ASSERT_EQUAL(amount(report, "lasting", "peak"), 640000);
    vm_stop(&vm);
  }
}

static void test_a_huge_temporary_counts_though_no_collection_sees_it(void) {
  for (struct plan plan = {0}; next_plan(&plan, ANY_PLAN);) {
    struct vm vm = {0};
    start_profiled(&vm, plan, "heap-min=256M");
    for (size_t i = 0; i < 3; i++) {
      site = i == 1 ? "largest" : "smaller";
      CU_ASSERT_PTR_NOT_NULL(brg_alloc_leaf(vm.main.mutator, i == 1 ? 30 * MIB : 20 * MIB));
    }
    json_auto_t *report = request_report(&vm);
    CU_ASSERT_EQUAL(amount(report, "largest", "peak"), 30 * MIB);
    CU_ASSERT_EQUAL(amount(report, "smaller", "peak"), 0);
    CU_ASSERT_EQUAL(amount(report, NULL, "high_water"), 70 * MIB);
    vm_stop(&vm);
  }
}

static void test_off_heap_memory_is_held_until_it_is_freed(void) {
  static const char blocks[3];
  struct vm vm = {0};
  start_profiled(&vm, default_plan, "profile-exact=on");
  struct brg_mutator *mutator = vm.main.mutator;
  hold(&vm, "owners", &vm.global, 100, 32);
  brg_collect(mutator);
  site = "grown";
  brg_external_allocated(mutator, &blocks[0], 5000);
  brg_external_allocated(mutator, &blocks[0], 2000);
  brg_external_freed(vm.heap, &blocks[0], 7000);
  brg_external_freed(vm.heap, &blocks[2], 7000); /* never reported */
  site = "kept";
  brg_external_allocated(mutator, &blocks[0], 3000);
  brg_external_allocated(mutator, &blocks[1], 3000);
  site = "nowhere";
  brg_external_allocated(mutator, NULL, 9000);
  json_auto_t *report = request_report(&vm);
  CU_ASSERT_EQUAL(amount(report, "grown", "peak"), 7000);
  CU_ASSERT_EQUAL(amount(report, NULL, "peak"), 7000 + 3200);
  CU_ASSERT_EQUAL(amount(report, "grown", "now"), 0);
  CU_ASSERT_EQUAL(amount(report, "kept", "now"), 6000);
  CU_ASSERT_EQUAL(amount(report, "nowhere", "now"), 0);
  CU_ASSERT_EQUAL(amount(report, "nowhere", "allocated"), 9000);
  vm_stop(&vm);
}

static void test_an_object_that_the_binding_frees_ends_at_once(void) {
  enum { SLOTS = 32, BYTES = 12 << 10 };
  uint64_t random = brg_test_seed();
  struct vm vm = {.binding.allows = BRG_AMBIGUOUS_SLOTS, .forbids = BRG_MOVING | BRG_BARRIER};
  start_profiled(&vm, default_plan, "profile-exact=on");
  vm.global = vm_new(&vm.main, SLOTS, 0);
  int64_t count = 0, most = 0;
  site = "freed";
  for (size_t i = 1; i <= 2000; i++) {
    brg_ref *slot = &vm.global->slots[brg_test_random(&random, SLOTS)];
    count += *slot ? -1 : 1;
    if (count > most) most = count;
    if (*slot) brg_free_large(vm.main.mutator, *slot);
    *slot = *slot ? NULL : brg_alloc_leaf(vm.main.mutator, BYTES);
    if (i % 70 == 0) brg_collect(vm.main.mutator);
  }
  json_auto_t *report = request_report(&vm);
  CU_ASSERT_EQUAL(amount(report, "freed", "now"), count * BYTES);
  CU_ASSERT_EQUAL(amount(report, "freed", "high_water"), most * BYTES);
  CU_ASSERT(amount(report, "freed", "peak") <= most * BYTES);
  vm_stop(&vm);
}

static void test_the_tables_grow_with_many_sites_and_blocks(void) {
  static const char blocks[12000];
  struct vm vm = {0};
  start_profiled(&vm, default_plan, "profile-exact=on");
  char name[16];
  site = name;
  for (size_t round = 0; round < 2; round++) {
    for (size_t i = 0; i < sizeof blocks; i++) {
      snprintf(name, sizeof name, "%zu", i % 3000);
      brg_external_allocated(vm.main.mutator, &blocks[i], 600);
    }
    for (size_t i = round; i < sizeof blocks; i++) brg_external_freed(vm.heap, &blocks[i], 600);
  }
  site = "unnamed";
  json_auto_t *report = request_report(&vm);
  CU_ASSERT_EQUAL(json_array_size(json_object_get(report, "sites")), 3000);
  CU_ASSERT_EQUAL(amount(report, "2999", "peak"), 2400);
  CU_ASSERT_EQUAL(amount(report, NULL, "now"), 600);
  vm_stop(&vm);
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(test_the_peak_is_what_was_held_and_not_the_garbage),
      BRG_TEST(test_records_follow_objects_that_move),
      BRG_TEST(test_every_collection_ends_the_records_of_what_it_frees),
      BRG_TEST(test_garbage_born_during_concurrent_marking_is_not_held),
      BRG_TEST(test_a_huge_temporary_counts_though_no_collection_sees_it),
      BRG_TEST(test_off_heap_memory_is_held_until_it_is_freed),
      BRG_TEST(test_an_object_that_the_binding_frees_ends_at_once),
      BRG_TEST(test_the_tables_grow_with_many_sites_and_blocks),
      {0}};
  enter_scratch_folder();
  return brg_test_main(argc, argv, tests);
}
