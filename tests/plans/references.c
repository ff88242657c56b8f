/* Weak references, ephemerons, finalizers and identity hashes. */
#include <stdlib.h>

#include "tests/plans/vm.h"

static size_t count_keys(struct vm *vm, brg_ref table) {
  size_t count = 0;
  for (size_t i = 0; i < table->count; i++)
    count += brg_ephemeron_key(vm->main.mutator, vm_ephemeron(table, i)) != NULL;
  return count;
}

enum order { FORWARD, REVERSE, SHUFFLED, ORDERS };

static void arrange(size_t *places, size_t count, enum order order, uint64_t *seed) {
  for (size_t i = 0; i < count; i++) {
    size_t other = order == SHUFFLED ? brg_test_random(seed, i + 1) : i;
    places[i] = places[other];
    places[other] = order == REVERSE ? count - 1 - i : i;
  }
}

/* The table is in `global`, and the first key in the first root. */
static void make_chain(struct vm *vm, const size_t *places, size_t count) {
  brg_ref *key = &vm->main.roots[0], *value = &vm->main.roots[1];
  vm->global = vm_new_weak(&vm->main, count);
  for (size_t link = count; link-- > 0;) {
    *value = vm_new(&vm->main, 1, link);
    (*value)->slots[0] = *key;
    *key = vm_new(&vm->main, 0, link);
    brg_ephemeron_set(vm->main.mutator, vm->global, vm_ephemeron(vm->global, places[link]), *key,
                      *value);
  }
  *value = NULL;
}

static size_t follow_chain(struct vm *vm, const size_t *places) {
  size_t link = 0;
  for (brg_ref key = vm->main.roots[0]; key && key->number == link; link++) {
    struct brg_ephemeron *ephemeron = vm_ephemeron(vm->global, places[link]);
    if (brg_ephemeron_key(vm->main.mutator, ephemeron) != key) break;
    key = brg_ephemeron_value(vm->main.mutator, ephemeron)->slots[0];
  }
  return link;
}

static void test_a_chain_of_ephemerons_takes_few_packets_in_any_order(void) {
  uint64_t seed = brg_test_seed();
  size_t count = scaled(100000), *places = calloc(count, sizeof *places);
  for (struct plan plan = {0}; places && next_plan(&plan, COLLECTS);) {
    for (enum order order = FORWARD; order < ORDERS; order++) {
      struct vm vm = {.pool = pool_with(&eager_policy, 1 + order)};
      vm_start(&vm, plan, "heap-max=64M");
      arrange(places, count, order, &seed);
      make_chain(&vm, places, count);
      vm_provoke_collection(&vm.main);
      uint64_t packets = brg_schedule_stats(brg_heap_schedule(vm.heap)).packets;
      brg_collect(vm.main.mutator);
      /* A fixpoint by rounds would take a packet for each link. */
      CU_ASSERT(brg_schedule_stats(brg_heap_schedule(vm.heap)).packets - packets < count / 20);
      CU_ASSERT_EQUAL(follow_chain(&vm, places), count);
      vm.main.roots[0] = NULL;
      brg_collect(vm.main.mutator);
      CU_ASSERT_EQUAL(count_keys(&vm, vm.global), 0);
      CU_ASSERT_EQUAL(brg_heap_stats(vm.heap).live_objects, 1);
      vm_stop(&vm);
      brg_pool_destroy(vm.pool);
    }
  }
  free(places);
}

/* The first key lives, the second is large and lives, the third lies outside the heap; the fourth
 * is held only by its own value, and the last by nothing. */
static void test_an_ephemeron_lasts_as_long_as_its_key(void) {
  static struct brg_object constant;
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct vm vm = {.binding.allows = BRG_EXTERNAL_REFS};
    vm_start(&vm, plan, "verify=on");
    struct brg_mutator *mutator = vm.main.mutator;
    vm.global = vm_new_weak(&vm.main, 5);
    brg_collect(mutator); /* an old table, with young keys */
    brg_ref keys[] = {vm.main.roots[0] = vm_new(&vm.main, 0, 0),
                      vm.main.roots[1] = vm_new(&vm.main, 5000, 0), &constant,
                      vm_new(&vm.main, 0, 0), vm_new(&vm.main, 0, 0)};
    for (size_t i = 0; i < 5; i++) {
      brg_ref value = i < 4 ? vm_new(&vm.main, 1, i) : NULL;
      if (value) value->slots[0] = keys[i];
      brg_ephemeron_set(mutator, vm.global, vm_ephemeron(vm.global, i), keys[i], value);
    }
    vm_provoke_collection(&vm.main);
    brg_ref expected[] = {vm.main.roots[0], vm.main.roots[1], &constant, NULL, NULL};
    for (size_t i = 0; i < 5; i++) {
      brg_ref value = brg_ephemeron_value(mutator, vm_ephemeron(vm.global, i));
      CU_ASSERT_PTR_EQUAL(brg_ephemeron_key(mutator, vm_ephemeron(vm.global, i)), expected[i]);
      CU_ASSERT(expected[i] ? value && value->number == i && value->slots[0] == expected[i]
                            : !value);
    }
    vm_stop(&vm);
  }
}

enum { CYCLES = 10000 / (SANITIZED ? 5 : 1), KEPT = 100 };

static void finalize_cycle(struct brg_mutator *mutator, brg_ref object, void *runs) {
  struct vm *vm = vm_of(mutator);
  vm->main.roots[0] = object;
  vm_churn(&vm->main, 512, 512);
  object = vm->main.roots[0];
  vm->main.roots[0] = NULL;
  if (object->slots[0]->slots[0] == object) ((uint8_t *)runs)[object->number]++;
  if (object->number % 2 == 0 && object->number / 2 < KEPT)
    brg_store(mutator, vm->global, &vm->global->slots[object->number / 2], object);
}

static void add_finalizer(struct vm *vm, brg_ref object, struct brg_finalizer finalizer) {
  CU_ASSERT_EQUAL(brg_finalize(vm->main.mutator, object, finalizer), BRG_OK);
}

static void test_each_finalizer_of_a_cycle_runs_once_and_may_keep_its_object(void) {
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    uint8_t runs[2 * CYCLES] = {0};
    struct vm vm = {.pool = pool_with(&eager_policy, 2)};
    vm_start(&vm, plan, "heap-max=4M");
    vm.global = vm_new(&vm.main, KEPT, 0);
    for (size_t i = 0; i < CYCLES; i++) {
      vm.main.roots[0] = vm_new(&vm.main, 1, 2 * i);
      brg_ref second = vm_new(&vm.main, 1, 2 * i + 1), first = second->slots[0] = vm.main.roots[0];
      brg_store(vm.main.mutator, first, first->slots, second);
      add_finalizer(&vm, first, (struct brg_finalizer){finalize_cycle, runs});
      add_finalizer(&vm, second, (struct brg_finalizer){finalize_cycle, runs});
    }
    vm.main.roots[0] = NULL;
    brg_collect(vm.main.mutator);
    CU_ASSERT(brg_finalizers_due(vm.heap) == sizeof runs && !runs[0]);
    CU_ASSERT_EQUAL(brg_run_finalizers(vm.main.mutator), sizeof runs);
    brg_collect(vm.main.mutator);
    size_t once = 0, intact = 0;
    for (size_t i = 0; i < sizeof runs; i++) once += runs[i] == 1;
    for (size_t i = 0; i < KEPT; i++) intact += vm.global->slots[i]->slots[0]->number == 2 * i + 1;
    CU_ASSERT(once == sizeof runs && intact == KEPT);
    CU_ASSERT_EQUAL(brg_heap_stats(vm.heap).live_objects, 1 + 2 * KEPT);
    vm.global = NULL;
    brg_collect(vm.main.mutator);
    CU_ASSERT(brg_finalizers_due(vm.heap) == 0 && brg_heap_stats(vm.heap).live_objects == 0);
    vm_stop(&vm);
    brg_pool_destroy(vm.pool);
  }
}

static void note_number(struct brg_mutator *mutator, brg_ref object, void *number) {
  bool intact = object->slots[1] == object && vm_length(object) == object->number;
  bool cleared = count_keys(vm_of(mutator), vm_of(mutator)->global) == 0;
  *(uint64_t *)number = intact && cleared ? object->number : 0;
}

static void test_ordered_finalizers_run_from_the_outside_in_after_weak_references_clear(void) {
  enum { LENGTH = 5 };
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    uint64_t last = 0;
    struct vm vm = {0};
    vm_start(&vm, plan, "verify=on");
    vm.global = vm_new_weak(&vm.main, LENGTH);
    for (size_t i = 0; i < LENGTH; i++) {
      brg_ref node = vm_new(&vm.main, i == 2 ? 3000 : 2, i + 1);
      node->slots[0] = vm.main.roots[0];
      node->slots[1] = vm.main.roots[0] = node;
      add_finalizer(&vm, node, (struct brg_finalizer){note_number, &last, .ordered = true});
      brg_ephemeron_set(vm.main.mutator, vm.global, vm_ephemeron(vm.global, i), node, NULL);
    }
    vm.main.roots[0] = NULL;
    for (uint64_t number = LENGTH; number > 0; number--) {
      brg_collect(vm.main.mutator);
      CU_ASSERT(brg_run_finalizers(vm.main.mutator) == 1 && last == number);
    }
    CU_ASSERT_EQUAL(brg_finalize(vm.main.mutator, NULL, (struct brg_finalizer){note_number}),
                    BRG_INVALID);
    CU_ASSERT_EQUAL(brg_finalize(vm.main.mutator, vm.global, (struct brg_finalizer){0}),
                    BRG_INVALID);
    vm_stop(&vm);
  }
}

static void test_hashes_are_well_mixed_and_survive_moves(void) {
  enum { COUNT = 4096, BINS = 64 };
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    uint64_t hashes[COUNT];
    size_t bins[BINS] = {0}, same = 0;
    struct vm vm = {0};
    vm_start(&vm, plan, "move-everything=%s", plan.traits & HAS_NURSERY ? "off" : "on");
    vm.global = vm_new(&vm.main, COUNT, 0);
    for (size_t i = 0; i < COUNT; i++) {
      CU_ASSERT(brg_identity_hash(vm.main.mutator, vm_new(&vm.main, 0, 0)) != 0);
      brg_ref object = vm_new(&vm.main, i % 512 ? 0 : 2000, 0);
      brg_store(vm.main.mutator, vm.global, &vm.global->slots[i], object);
      hashes[i] = brg_identity_hash(vm.main.mutator, object);
      bins[hashes[i] % BINS]++;
      if (i % 1024 == 1023) vm_provoke_collection(&vm.main);
    }
    brg_collect(vm.main.mutator);
    for (size_t i = 0; i < COUNT; i++)
      same += hashes[i] == brg_identity_hash(vm.main.mutator, vm.global->slots[i]);
    CU_ASSERT_EQUAL(same, COUNT);
    for (size_t i = 0; i < BINS; i++) CU_ASSERT(bins[i] > 0 && bins[i] < 3 * COUNT / BINS);
    vm_stop(&vm);
  }
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(test_a_chain_of_ephemerons_takes_few_packets_in_any_order),
      BRG_TEST(test_an_ephemeron_lasts_as_long_as_its_key),
      BRG_TEST(test_each_finalizer_of_a_cycle_runs_once_and_may_keep_its_object),
      BRG_TEST(test_ordered_finalizers_run_from_the_outside_in_after_weak_references_clear),
      BRG_TEST(test_hashes_are_well_mixed_and_survive_moves),
      {0},
  };
  return brg_test_main(argc, argv, tests);
}
