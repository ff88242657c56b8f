/* Shapes that break a tracer which recurses, rescans, or queues all that it finds. */
#include <unistd.h>

#include "tests/plans/vm.h"

static atomic_size_t scans;

static void scan_counting(brg_ref object, struct brg_visitor *visitor) {
  atomic_fetch_add_explicit(&scans, 1, memory_order_relaxed); /* read after the pause */
  vm_scan(object, visitor);
}

static void *collect_long_lists(void *unused) {
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    size_t length = scaled_for(plan, 10000000) / (sanitized ? 2 : 1);
    for (unsigned workers = 1; workers <= 8; workers += 7) {
      struct vm vm = {.binding.scan = scan_counting};
      vm_start(&vm, plan, "heap-min=1G,workers=%u", workers);
      vm_grow(&vm.main, &vm.global, length, NODE_BYTES);
      scans = 0;
      brg_collect(vm.main.mutator);
      CU_ASSERT_EQUAL(vm_length(vm.global), length);
      CU_ASSERT_EQUAL(scans, length);
      vm_stop(&vm);
    }
  }
  return unused;
}

static void test_a_long_list_needs_little_stack_and_one_scan_a_node(void) {
  pthread_attr_t usual, small;
  pthread_getattr_default_np(&usual);
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, sanitized ? 2 * MIB : 256 * KIB);
  CU_ASSERT_EQUAL(pthread_setattr_default_np(&small), 0); /* for the helpers too */
  pthread_join(start_thread(collect_long_lists, NULL), NULL);
  pthread_setattr_default_np(&usual);
  pthread_attr_destroy(&small);
  pthread_attr_destroy(&usual);
}

static atomic_uint array_visitors, trial;
static bool must_share;

/* Dawdles until a second worker has a slice, so that a late one still gets its chance. */
static void visit_slice(void *first, size_t count, struct brg_visitor *visitor) {
  static _Thread_local unsigned seen_in_trial;
  if (seen_in_trial != trial) array_visitors++;
  seen_in_trial = trial;
  if (must_share && array_visitors < 2) usleep(1000);
  brg_plain_slots.visit(first, count, visitor);
}

static void scan_watching(brg_ref object, struct brg_visitor *visitor) {
  static const struct brg_element watched = {sizeof(brg_slot), visit_slice};
  if (object->count) brg_visit_elements(visitor, object->slots, object->count, &watched);
}

static void collect_a_long_array(struct plan plan, unsigned workers) {
  size_t count = scaled_for(plan, 16 * MIB) / (sanitized ? 2 : 1), intact = 0;
  struct vm vm = {.binding.scan = scan_watching, .pool = pool_with(&eager_policy, workers)};
  vm_start(&vm, plan, "heap-min=1G");
  vm.global = vm_new(&vm.main, count, 0);
  for (size_t i = 0; i < count; i++) {
    brg_ref element = vm_new(&vm.main, 0, i);
    brg_store(vm.main.mutator, vm.global, &vm.global->slots[i], element);
  }
  size_t before = brg_heap_stats(vm.heap).heap_bytes;
  trial++;
  array_visitors = 0;
  must_share = workers > 1;
  brg_collect(vm.main.mutator);
  CU_ASSERT_EQUAL(array_visitors > 1, workers > 1);
  /* Below heap-min no page goes back, so the heap's size is still its peak. */
  struct brg_stats stats = brg_heap_stats(vm.heap);
  CU_ASSERT(stats.heap_bytes < before + stats.moved_bytes / 16 * 17 + 4 * MIB);
  for (size_t i = 0; i < count; i++) intact += vm.global->slots[i]->number == i;
  CU_ASSERT(intact == count && stats.live_objects == count + 1);
  vm_stop(&vm);
  brg_pool_destroy(vm.pool);
}

static void test_a_long_array_is_shared_and_never_queued_whole(void) {
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    collect_a_long_array(plan, 1);
    collect_a_long_array(plan, 4);
  }
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(test_a_long_list_needs_little_stack_and_one_scan_a_node),
      BRG_TEST(test_a_long_array_is_shared_and_never_queued_whole),
      {0},
  };
  return brg_test_main(argc, argv, tests);
}
