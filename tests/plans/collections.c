/* Each kind of collection really happens, and does only the work that it should. */
#include "tests/plans/vm.h"

static atomic_size_t slots_visited;

static void visit_counting(void *first, size_t count, struct brg_visitor *visitor) {
  slots_visited += count;
  brg_plain_slots.visit(first, count, visitor);
}

static void scan_counting(brg_ref object, struct brg_visitor *visitor) {
  static const struct brg_element counted = {sizeof(brg_slot), visit_counting};
  brg_visit_elements(visitor, object->slots, object->count, &counted);
}

/* Allocates until a collection has happened, and returns whether that was a nursery collection. */
static bool churn_through_a_collection(struct vm *vm) {
  struct brg_stats before = brg_heap_stats(vm->heap);
  while (brg_heap_stats(vm->heap).collections == before.collections)
    brg_alloc_leaf(vm->main.mutator, 4 * KIB);
  return brg_heap_stats(vm->heap).full_collections == before.full_collections;
}

static void test_a_nursery_collection_visits_only_what_was_written(void) {
  enum { SLOTS = 100000, ROUNDS = 20, STRIDE = SLOTS / ROUNDS };
  for (struct plan plan = {0}; next_plan(&plan, HAS_NURSERY);) {
    struct vm vm = {.binding.scan = scan_counting};
    vm_start(&vm, plan, "heap-max=64M");
    brg_ref *array = &vm.main.roots[0], *record = &vm.main.roots[1];
    vm_grow(&vm.main, &vm.global, SLOTS, NODE_BYTES);
    *array = vm_new(&vm.main, SLOTS, 0);
    *record = vm_new(&vm.main, ROUNDS, 0);
    brg_collect(vm.main.mutator);
    size_t nurseries = 0;
    for (size_t round = 0; round < ROUNDS; round++) {
      brg_ref young = vm_new(&vm.main, 0, round);
      brg_store(vm.main.mutator, *array, &(*array)->slots[round * STRIDE], young);
      young = vm_new(&vm.main, 0, round);
      brg_store(vm.main.mutator, *record, &(*record)->slots[round], young);
      slots_visited = 0;
      if (!churn_through_a_collection(&vm)) continue;
      nurseries++;
      CU_ASSERT(slots_visited > 0 && slots_visited < 1000);
      CU_ASSERT_EQUAL(brg_heap_stats(vm.heap).live_objects, SLOTS + 2 + 2 * (round + 1));
    }
    CU_ASSERT(nurseries > ROUNDS / 2);
    for (size_t round = 0; round < ROUNDS; round++)
      CU_ASSERT((*array)->slots[round * STRIDE]->number == round &&
                (*record)->slots[round]->number == round);
    vm_stop(&vm);
  }
}

static void test_only_a_plan_that_collects_obeys_a_request(void) {
  for (struct plan plan = {0}; next_plan(&plan, ANY_PLAN);) {
    struct vm vm = {0};
    vm_start(&vm, plan, "heap-max=8M");
    brg_ref born = vm.global = vm_new(&vm.main, 0, 7);
    brg_collect(vm.main.mutator);
    CU_ASSERT_EQUAL(brg_heap_stats(vm.heap).full_collections, (plan.traits & COLLECTS) != 0);
    CU_ASSERT_EQUAL(vm.global != born, (plan.traits & ALWAYS_MOVES) != 0);
    CU_ASSERT_EQUAL(vm.global->number, 7);
    vm_stop(&vm);
  }
}

/* Fills the heap with small nodes, and keeps every eighth. Returns how many that is. */
static size_t fragment(struct vm *vm) {
  size_t kept = vm_grow(&vm->main, &vm->global, SIZE_MAX, 128) / 8;
  brg_ref node = vm->global;
  for (size_t number = kept; number > 0; number--) {
    brg_ref next = node;
    for (int skipped = 0; skipped < 8; skipped++) next = next->slots[0];
    node->number = number;
    brg_store(vm->main.mutator, node, node->slots, number > 1 ? next : NULL);
    node = next;
  }
  return kept;
}

static void test_evacuation_gives_sparse_blocks_to_a_starving_size(void) {
  static const size_t sizes[] = {KIB, 16 * KIB};
  for (struct plan plan = {0}; next_plan(&plan, DEFRAGMENTS);) {
    for (size_t i = sanitized; i < 2; i++) {
      struct vm vm = {0};
      vm_start(&vm, plan, "heap-max=8M,verify=%s", sanitized ? "off" : "on");
      size_t kept = fragment(&vm), wanted = 4 * MIB / sizes[i];
      uint64_t moved = brg_heap_stats(vm.heap).moved_bytes;
      CU_ASSERT_EQUAL(vm_grow(&vm.main, &vm.main.roots[0], wanted, sizes[i]), wanted);
      CU_ASSERT(brg_heap_stats(vm.heap).moved_bytes > moved);
      CU_ASSERT_EQUAL(vm_length(vm.global), kept);
      struct brg_schedule_stats stats = brg_schedule_stats(brg_heap_schedule(vm.heap));
      CU_ASSERT(stats.contexts_prepared > 0 && stats.contexts_released == stats.contexts_prepared);
      vm_stop(&vm);
    }
  }
}

static void test_nothing_moves_unless_the_binding_allows_it(void) {
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS | MAY_STAY);) {
    struct vm vm = {.forbids = BRG_MOVING};
    vm_start(&vm, plan, "heap-max=4M");
    size_t kept = fragment(&vm);
    brg_ref head = vm.global;
    vm_grow(&vm.main, &vm.main.roots[0], SIZE_MAX, KIB);
    CU_ASSERT_EQUAL(brg_heap_stats(vm.heap).moved_bytes, 0);
    CU_ASSERT(vm.global == head && vm_length(head) == kept);
    /* The holes still serve their own size. */
    CU_ASSERT_EQUAL(vm_grow(&vm.main, &vm.global, 6 * kept, 128), 6 * kept);
    vm_stop(&vm);
  }
}

static void scan_unsliced(brg_ref object, struct brg_visitor *visitor) {
  for (size_t i = 0; i < object->count; i++) brg_visit(visitor, &object->slots[i]);
}

/* One scan finds far more objects than the reserve has room to queue. */
static void test_a_trace_completes_with_no_room_for_its_mark_stack(void) {
  enum { WIDTH = 30000 };
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    for (unsigned workers = 1; workers <= 4; workers += 3) {
      struct vm vm = {.binding.scan = scan_unsliced, .pool = pool_with(&eager_policy, workers)};
      vm_start(&vm, plan, "heap-max=4M");
      vm.global = vm_new(&vm.main, WIDTH, 0);
      for (size_t i = 0; i < WIDTH; i++) {
        vm.main.roots[0] = NULL;
        vm_grow(&vm.main, &vm.main.roots[0], 2, i % 1000 ? NODE_BYTES : 12 * KIB);
        brg_store(vm.main.mutator, vm.global, &vm.global->slots[i], vm.main.roots[0]);
      }
      size_t ballast = vm_grow(&vm.main, &vm.main.roots[1], SIZE_MAX, NODE_BYTES), whole = 0;
      brg_collect(vm.main.mutator);
      CU_ASSERT_EQUAL(brg_heap_stats(vm.heap).live_objects, 1 + 2 * WIDTH + ballast);
      for (size_t i = 0; i < WIDTH; i++) whole += vm_length(vm.global->slots[i]) == 2;
      CU_ASSERT_EQUAL(whole, WIDTH);
      vm_stop(&vm);
      brg_pool_destroy(vm.pool);
    }
  }
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(test_a_nursery_collection_visits_only_what_was_written),
      BRG_TEST(test_only_a_plan_that_collects_obeys_a_request),
      BRG_TEST(test_evacuation_gives_sparse_blocks_to_a_starving_size),
      BRG_TEST(test_nothing_moves_unless_the_binding_allows_it),
      BRG_TEST(test_a_trace_completes_with_no_room_for_its_mark_stack),
      {0},
  };
  return brg_test_main(argc, argv, tests);
}
