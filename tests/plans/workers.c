/* A collection does not depend on which workers turn up, or how many. */
#include "tests/plans/vm.h"

enum { DEPTH = SANITIZED ? 14 : 18, TREE = (1 << DEPTH) - 1 };

static void test_any_number_of_workers_finds_the_same_survivors(void) {
  static const unsigned counts[] = {1, 63, 64, 65, 128, BRG_MAX_WORKERS};
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
      struct vm vm = {.pool = pool_with(&eager_policy, counts[i])};
      vm_start(&vm, plan, "heap-max=64M");
      vm_plant(&vm.main, &vm.global, DEPTH);
      brg_collect(vm.main.mutator);
      CU_ASSERT_EQUAL(brg_heap_stats(vm.heap).live_objects, TREE);
      CU_ASSERT_EQUAL(vm_tree_size(vm.global), TREE);
      vm_stop(&vm);
      brg_pool_destroy(vm.pool);
    }
  }
}

static pthread_t main_thread;
static atomic_uint to_freeze, frozen, thawed;

/* A helper is told of its arrival before it looks for work, so here it holds none. */
static void freeze(struct brg_policy_call *call, const struct brg_arrival *arrival) {
  (void)call, (void)arrival;
  if (!pthread_equal(pthread_self(), main_thread) && frozen++ < to_freeze)
    await_at_least(&thawed, 1);
}

/* This would hang if any collection waited for a frozen helper. */
static void collect_with_frozen(struct plan plan, unsigned helpers, size_t collections) {
  main_thread = pthread_self();
  to_freeze = helpers;
  frozen = thawed = 0;
  struct brg_policy policy = eager_policy;
  policy.arrived = freeze;
  struct vm vm = {.pool = pool_with(&policy, 16)};
  vm_start(&vm, plan, "heap-max=16M");
  vm_plant(&vm.main, &vm.global, 15);
  while (frozen < helpers) brg_collect(vm.main.mutator);
  for (size_t i = 0; i < collections; i++) brg_collect(vm.main.mutator);
  thawed = 1; /* they arrive in the middle of a later collection than called them */
  for (int i = 0; i < 5; i++) brg_collect(vm.main.mutator);
  CU_ASSERT_EQUAL(vm_tree_size(vm.global), (1 << 15) - 1);
  vm_stop(&vm);
  brg_pool_destroy(vm.pool);
}

static void test_no_collection_waits_for_a_frozen_helper(void) {
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    collect_with_frozen(plan, 1, scaled_for(plan, 2000) / (sanitized ? 4 : 1));
    collect_with_frozen(plan, 15, scaled_for(plan, 400));
  }
}

struct tenant {
  struct plan plan;
  struct brg_pool *pool;
  pthread_t thread;
};

static void *use_own_heap(void *argument) {
  struct tenant *tenant = argument;
  struct vm vm = {.pool = tenant->pool};
  vm_start(&vm, tenant->plan, "workers=7");
  struct brg_option_value workers;
  bool intact = brg_heap_option(vm.heap, "workers", &workers, NULL) == BRG_OK &&
                workers.text[0] == '3'; /* the pool's */
  for (size_t round = 0; round < scaled(64); round++) {
    vm_plant(&vm.main, &vm.global, 14);
    brg_collect(vm.main.mutator);
    intact &= vm_tree_size(vm.global) == (1 << 14) - 1;
  }
  vm_stop(&vm);
  return intact ? tenant : NULL;
}

static void test_heaps_of_every_plan_share_one_pool(void) {
  struct brg_pool *pool = pool_with(&eager_policy, 3);
  struct tenant tenants[16], *end = tenants;
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS); end++) {
    *end = (struct tenant){plan, pool};
    end->thread = start_thread(use_own_heap, end);
  }
  for (struct tenant *tenant = tenants; tenant < end; tenant++) {
    void *result = NULL;
    pthread_join(tenant->thread, &result);
    CU_ASSERT_PTR_NOT_NULL(result);
  }
  brg_pool_destroy(pool);
}

static void test_one_thread_uses_two_heaps(void) {
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct vm first = {0}, second = {0};
    vm_start(&first, plan, "heap-max=8M");
    vm_start(&second, plan, "heap-max=8M");
    vm_grow(&first.main, &first.global, 100, NODE_BYTES);
    vm_grow(&second.main, &second.global, 200, NODE_BYTES);
    brg_collect(first.main.mutator);
    CU_ASSERT_EQUAL(brg_heap_stats(first.heap).live_objects, 100);
    CU_ASSERT_EQUAL(brg_heap_stats(second.heap).collections, 0);
    vm_stop(&first);
    brg_collect(second.main.mutator);
    CU_ASSERT_EQUAL(vm_length(second.global), 200);
    vm_stop(&second);
  }
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(test_any_number_of_workers_finds_the_same_survivors),
      BRG_TEST(test_no_collection_waits_for_a_frozen_helper),
      BRG_TEST(test_heaps_of_every_plan_share_one_pool),
      BRG_TEST(test_one_thread_uses_two_heaps),
      {0},
  };
  return brg_test_main(argc, argv, tests);
}
