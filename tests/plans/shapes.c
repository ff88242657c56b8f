/* The marker has a way of its own for each lie of the heap. All find exactly what is reachable. */
#include "tests/plans/vm.h"

enum { OBJECTS = SANITIZED ? 6000 : 60000, MOST_SLOTS = 1500, COLLECTIONS = 100 };

struct shape {
  size_t most_slots; /* an object has from one up to so many */
  size_t reach;      /* a slot leads to one of so many objects that were made next */
};

static const struct shape shapes[] = {
    {1, 1}, {1, OBJECTS}, {2, 4}, {2, OBJECTS}, {4, 300}, {6, OBJECTS}, {MOST_SLOTS, OBJECTS},
};

/* Fills the table in root 0 with objects that are numbered by their place in it, and links them. */
static void weave(struct vm_thread *thread, struct shape shape, size_t count, uint64_t *random) {
  thread->roots[0] = vm_new(thread, count, 0);
  for (size_t i = 0; i < count; i++) {
    brg_ref object = vm_new(thread, 1 + brg_test_random(random, shape.most_slots), i);
    brg_store(thread->mutator, thread->roots[0], &thread->roots[0]->slots[i], object);
  }
  brg_ref *all = thread->roots[0]->slots;
  for (size_t i = 0; i < count; i++)
    for (size_t slot = 0; slot < all[i]->count; slot++)
      brg_store(thread->mutator, all[i], &all[i]->slots[slot],
                all[(i + 1 + brg_test_random(random, shape.reach)) % count]);
}

struct census {
  size_t objects;
  uint64_t digest; /* of the numbers at both ends of each edge */
};

static struct census reachable_from(brg_ref first) {
  static bool seen[OBJECTS];
  static brg_ref queue[OBJECTS];
  struct census census = {1};
  seen[first->number] = true;
  queue[0] = first;
  for (size_t next = 0; next < census.objects; next++) {
    for (size_t slot = 0; slot < queue[next]->count; slot++) {
      brg_ref target = queue[next]->slots[slot];
      census.digest = census.digest * 31 + target->number;
      if (!seen[target->number]) queue[census.objects++] = target;
      seen[target->number] = true;
    }
  }
  for (size_t i = 0; i < census.objects; i++) seen[queue[i]->number] = false;
  return census;
}

static void collect_a_weave(struct vm vm, struct plan plan, struct shape shape, int collections,
                            uint64_t *random) {
  vm_start(&vm, plan, "heap-max=128M");
  weave(&vm.main, shape, shape.most_slots == MOST_SLOTS ? OBJECTS / 100 : OBJECTS, random);
  vm.global = vm.main.roots[0]->slots[0];
  vm.main.roots[0] = NULL;
  struct census before = reachable_from(vm.global);
  for (int i = 0; i < collections; i++) {
    brg_collect(vm.main.mutator);
    CU_ASSERT_EQUAL_FATAL(brg_heap_stats(vm.heap).live_objects, before.objects);
  }
  CU_ASSERT_EQUAL(reachable_from(vm.global).digest, before.digest);
  vm_stop(&vm);
  brg_pool_destroy(vm.pool);
}

/* One worker marks alone, two in a bitmap each, and three share one. */
static void test_every_shape_keeps_exactly_what_is_reachable(void) {
  uint64_t random = brg_test_seed();
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);)
    for (unsigned workers = 1; workers <= 3; workers++)
      for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        collect_a_weave((struct vm){.pool = pool_with(&eager_policy, workers)}, plan, shapes[i],
                        plan.next == 1 && workers > 1 ? COLLECTIONS : 1, &random);
}

static atomic_uint stretches_visited;

static void visit_stretch(void *first, size_t count, struct brg_visitor *visitor) {
  atomic_fetch_add_explicit(&stretches_visited, 1, memory_order_relaxed); /* orders nothing */
  brg_plain_slots.visit(first, count, visitor);
}

static bool awaits_help; /* for a moment, after it has handed out an array */

/* As a binding in another language would, which cannot use the inline calls. */
static void scan_with_slow_calls(brg_ref object, struct brg_visitor *visitor) {
  static const struct brg_element counted = {sizeof(brg_slot), visit_stretch};
  size_t count = object->count - 1;
  unsigned before = stretches_visited;
  if (count > 0) brg_visit_array_slow(visitor, object->slots, count, &counted);
  for (int spins = awaits_help && count > 0 ? 100000 : 0; spins > 0; spins--)
    if (stretches_visited != before) break;
  brg_slot *last = &object->slots[count];
  brg_ref ref = __atomic_load_n(last, __ATOMIC_ACQUIRE); /* as in brg_visit */
  brg_ref now = brg_visit_slow(visitor, last, ref);
  if (now != ref) __atomic_store_n(last, now, __ATOMIC_RELEASE);
}

static void test_the_slow_calls_do_the_whole_job(void) {
  uint64_t random = brg_test_seed();
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);)
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
      collect_a_weave(
          (struct vm){.binding.scan = scan_with_slow_calls, .pool = pool_with(&eager_policy, 1)},
          plan, shapes[i], 1, &random);
}

/* A worker that was alone hands out a table, and then races the helper for the ring in it. */
static void test_a_slow_call_that_shares_work_moves_each_object_once(void) {
  enum { RING = 2000 };
  uint64_t random = 0;
  awaits_help = true;
  for (struct plan plan = {0}; next_plan(&plan, ALWAYS_MOVES);) {
    struct vm vm = {.binding.scan = scan_with_slow_calls, .pool = pool_with(&eager_policy, 2)};
    vm_start(&vm, plan, "heap-max=16M");
    weave(&vm.main, (struct shape){1, 1}, RING, &random);
    for (int i = 0; i < COLLECTIONS; i++) {
      brg_collect(vm.main.mutator);
      CU_ASSERT_EQUAL_FATAL(brg_heap_stats(vm.heap).live_objects, RING + 1);
    }
    vm_stop(&vm);
    brg_pool_destroy(vm.pool);
  }
  awaits_help = false;
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(test_every_shape_keeps_exactly_what_is_reachable),
      BRG_TEST(test_the_slow_calls_do_the_whole_job),
      BRG_TEST(test_a_slow_call_that_shares_work_moves_each_object_once),
      {0},
  };
  return brg_test_main(argc, argv, tests);
}
