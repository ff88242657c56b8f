/* A random graph of strong and weak references, in a heap so full that mark stacks overflow. Its
 * roots go bit by bit, and each collection must keep exactly what a model does. */
#include "tests/plans/vm.h"

enum {
  OBJECTS = SANITIZED ? 12000 : 40000,
  ROOTS = OBJECTS / 2,
  ROUNDS = SANITIZED ? 2 : 6,
  LARGE_SLOTS = 1100,
};

/* An object has two slots, or one ephemeron with that key and value. */
static struct node {
  size_t targets[2];
  bool weak, finalizable, live;
  unsigned finalized;
  brg_ref address; /* as the last walk found it */
} nodes[OBJECTS];

static size_t queue[OBJECTS];

/* The table in `global` is not sliced, so that one scan finds more than there is room to queue. */
static void scan_table_whole(brg_ref object, struct brg_visitor *visitor) {
  if (object->count < ROOTS)
    vm_scan(object, visitor);
  else
    for (size_t i = 0; i < object->count; i++) brg_visit(visitor, &object->slots[i]);
}

#define BRG_SCAN scan_table_whole
#define BRG_TRACE_LOOP trace_loop
#include <brigade/trace_loop.h>

static void count_finalized(struct brg_mutator *mutator, brg_ref object, void *node) {
  (void)mutator, (void)object;
  ((struct node *)node)->finalized++;
}

static void make_objects(struct vm *vm, uint64_t *random) {
  vm->global = vm_new(&vm->main, OBJECTS, 0);
  for (struct node *node = nodes; node < nodes + OBJECTS; node++) {
    size_t index = (size_t)(node - nodes);
    *node = (struct node){{brg_test_random(random, OBJECTS), brg_test_random(random, OBJECTS)},
                          .weak = brg_test_random(random, 3) > 0,
                          .finalizable = brg_test_random(random, 10) == 0};
    brg_ref object = node->weak ? vm_new_weak(&vm->main, 1)
                                : vm_new(&vm->main, index % 500 ? 2 : LARGE_SLOTS, index);
    brg_store(vm->main.mutator, vm->global, &vm->global->slots[index], object);
    if (node->finalizable)
      CU_ASSERT_EQUAL(
          brg_finalize(vm->main.mutator, object, (struct brg_finalizer){count_finalized, node}),
          BRG_OK);
  }
}

static void link_objects(struct vm *vm) {
  brg_ref *all = vm->global->slots;
  for (size_t i = 0; i < OBJECTS; i++) {
    brg_ref first = all[nodes[i].targets[0]], second = all[nodes[i].targets[1]];
    if (nodes[i].weak) {
      brg_ephemeron_set(vm->main.mutator, all[i], vm_ephemeron(all[i], 0), first, second);
    } else {
      brg_store(vm->main.mutator, all[i], &all[i]->slots[0], first);
      brg_store(vm->main.mutator, all[i], &all[i]->slots[1], second);
    }
  }
}

/* Adds the node to the queue unless it is there, and counts a fault if its address differs. */
static void reach(size_t index, brg_ref address, size_t *count, size_t *faults) {
  struct node *node = &nodes[index];
  if (!address) {
    ++*faults;
    return;
  }
  if (!node->live) {
    node->live = true;
    node->address = address;
    queue[(*count)++] = index;
  }
  *faults += node->address != address || (!node->weak && address->number != index);
}

/* Walks the model and the heap together, and returns how many objects live. */
static size_t walk(struct vm *vm, size_t roots) {
  size_t count = 0, faults = 0;
  for (size_t i = 0; i < OBJECTS; i++) nodes[i].live = false;
  for (size_t i = 0; i < roots; i++) reach(i, vm->global->slots[i], &count, &faults);
  for (size_t before = 0; before < count;) {
    before = count;
    for (size_t next = 0; next < count; next++) {
      const struct node *node = &nodes[queue[next]];
      if (node->weak && !nodes[node->targets[0]].live) continue;
      for (size_t i = 0; i < 2; i++) /* a key and its value lie as two slots do */
        reach(node->targets[i], node->address->slots[i], &count, &faults);
    }
  }
  for (const struct node *node = nodes; node < nodes + OBJECTS; node++) {
    faults += node->finalized != (node->finalizable && !node->live);
    if (node->live && node->weak && !nodes[node->targets[0]].live)
      faults += brg_ephemeron_key(vm->main.mutator, vm_ephemeron(node->address, 0)) != NULL;
  }
  CU_ASSERT_EQUAL(faults, 0);
  return count;
}

static void collect_a_tangle(struct plan plan, unsigned workers, uint64_t *random) {
  struct vm vm = {.binding = {.scan = scan_table_whole, .trace_loop = trace_loop},
                  .pool = pool_with(&eager_policy, workers)};
  vm_start(&vm, plan, "heap-max=%s", sanitized ? "3M" : "8M");
  make_objects(&vm, random);
  link_objects(&vm);
  size_t ballast = 0;
  for (size_t round = 0, roots = OBJECTS; round < ROUNDS; round++) {
    ballast += vm_grow(&vm.main, &vm.main.roots[0], SIZE_MAX, 256);
    for (size_t kept = roots * 2 / 3; roots > kept;)
      brg_store(vm.main.mutator, vm.global, &vm.global->slots[--roots], NULL);
    do brg_collect(vm.main.mutator);
    while (brg_run_finalizers(vm.main.mutator) > 0);
    CU_ASSERT_EQUAL(brg_heap_stats(vm.heap).live_objects, 1 + ballast + walk(&vm, roots));
  }
  vm_stop(&vm);
  brg_pool_destroy(vm.pool);
}

/* One worker marks alone, two in a bitmap each, and three share one. */
static void test_a_full_heap_keeps_exactly_what_its_model_does(void) {
  uint64_t random = brg_test_seed();
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);)
    for (unsigned workers = 1; workers <= 3; workers++) collect_a_tangle(plan, workers, &random);
}

/* Survivors are copied into the holes among old objects, whose cards another worker is scanning.
 * ThreadSanitizer sees whether a mark there can come before its copy. */
static void test_a_card_shows_no_copy_before_it_is_whole(void) {
  enum { OLD = 2000 };
  static const struct brg_plan leaves_holes = {.name = "leaves-holes",
                                               .nursery = BRG_COPYING_NURSERY};
  struct vm vm = {.pool = pool_with(&eager_policy, 3), .own_plan = &leaves_holes};
  vm_start(&vm, (struct plan){"auto"}, "heap-max=64M,collect-every=%d", 2 * OLD);
  vm.global = vm_new(&vm.main, OLD, 0);
  for (int round = 0; round < 50; round++) {
    for (size_t i = 0; i < OLD; i++) {
      vm_grow(&vm.main, &vm.main.roots[0], 1, NODE_BYTES);
      brg_ref holder = vm_new(&vm.main, 1, i);
      brg_store(vm.main.mutator, vm.global, &vm.global->slots[i], holder);
    }
    brg_collect(vm.main.mutator);
    vm.main.roots[0] = NULL;
    brg_collect(vm.main.mutator);
    for (brg_ref *holder = vm.global->slots; holder < vm.global->slots + OLD; holder++)
      brg_store(vm.main.mutator, *holder, &(*holder)->slots[0], NULL);
    vm_plant(&vm.main, &vm.main.roots[1], 10);
    vm_provoke_collection(&vm.main);
    CU_ASSERT_EQUAL(vm_tree_size(vm.main.roots[1]), 1023);
    vm.main.roots[1] = NULL;
  }
  vm_stop(&vm);
  brg_pool_destroy(vm.pool);
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(test_a_full_heap_keeps_exactly_what_its_model_does),
      BRG_TEST(test_a_card_shows_no_copy_before_it_is_whole),
      {0},
  };
  return brg_test_main(argc, argv, tests);
}
