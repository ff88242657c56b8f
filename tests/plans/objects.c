/* Slots of 32 bits, alignment, bulk copies and heap walks. */
#include "tests/plans/vm.h"

/* A slot is a small integer if it is odd. Otherwise it is 0, or the distance from just below the
 * heap, in units of 8 bytes. */
static uintptr_t origin;

static brg_ref expand(uint32_t word) {
  return word && word % 2 == 0 ? (brg_ref)(origin + (uintptr_t)word * 8) : NULL;
}

static uint32_t compress(brg_ref ref) { return (uint32_t)(((uintptr_t)ref - origin) / 8); }

static uint32_t *words_of(brg_ref object) { return (uint32_t *)(void *)object->slots; }

static void visit_words(void *first, size_t count, struct brg_visitor *visitor) {
  for (uint32_t *word = first; count > 0; word++, count--) {
    brg_ref before = expand(*word), after = brg_visit_ref(visitor, word, before);
    if (after != before) *word = compress(after);
  }
}

static void scan_words(brg_ref object, struct brg_visitor *visitor) {
  static const struct brg_element element = {sizeof(uint32_t), visit_words};
  brg_visit_elements(visitor, words_of(object), object->count, &element);
}

static void test_slots_may_be_tagged_and_of_32_bits(void) {
  enum { COUNT = 6000, ROUNDS = 3 };
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct vm vm = {.binding.scan = scan_words};
    vm_start(&vm, plan, "heap-max=4G,workers=1,verify=on");
    struct brg_range addresses = brg_heap_addresses(vm.heap);
    origin = addresses.from - BRG_GRANULE;
    CU_ASSERT((addresses.to - origin) / 8 <= UINT32_MAX);
    vm.global = vm_new(&vm.main, COUNT, 0);
    for (size_t round = 0; round < ROUNDS; round++) {
      for (size_t i = round; i < COUNT; i += ROUNDS) {
        uint32_t word = i % 2 ? (uint32_t)i : compress(vm_new(&vm.main, 0, i)),
                 *slot = &words_of(vm.global)[i];
        brg_write_barrier(vm.main.mutator, vm.global, slot, expand(*slot));
        *slot = word;
      }
      vm_provoke_collection(&vm.main);
    }
    brg_collect(vm.main.mutator);
    size_t intact = 0;
    for (size_t i = 0; i < COUNT; i++) {
      uint32_t word = words_of(vm.global)[i];
      intact += (expand(word) ? expand(word)->number : word) == i;
    }
    CU_ASSERT(intact == COUNT && brg_heap_stats(vm.heap).live_objects == 1 + COUNT / 2);
    vm_stop(&vm);
  }
}

static size_t alignment_of(size_t index) { return (size_t)1 << index % 13; }

static void test_alignment_holds_wherever_an_object_moves(void) {
  enum { COUNT = 1300 };
  for (struct plan plan = {0}; next_plan(&plan, ANY_PLAN);) {
    struct vm vm = {0};
    vm_start(&vm, plan, "move-everything=on");
    vm.global = vm_new(&vm.main, COUNT, 0);
    for (size_t i = 0; i < COUNT; i++) {
      brg_ref object = brg_alloc_aligned(vm.main.mutator, i % 2 ? BRG_LEAF : BRG_SCANNED,
                                         sizeof *object + i * i % 9000, alignment_of(i));
      *object = (struct brg_object){(uintptr_t)object % alignment_of(i) == 0};
      brg_store(vm.main.mutator, vm.global, &vm.global->slots[i], object);
    }
    brg_collect(vm.main.mutator);
    size_t aligned = 0;
    for (size_t i = 0; i < COUNT; i++)
      aligned +=
          vm.global->slots[i]->number == 1 && (uintptr_t)vm.global->slots[i] % alignment_of(i) == 0;
    CU_ASSERT_EQUAL(aligned, COUNT);
    static const size_t bad[] = {0, 48, 8192, SIZE_MAX};
    for (size_t i = 0; i < 4; i++)
      CU_ASSERT_PTR_NULL(brg_alloc_aligned(vm.main.mutator, BRG_LEAF, 64, bad[i]));
    CU_ASSERT_PTR_NULL(brg_alloc_aligned(vm.main.mutator, BRG_LEAF, SIZE_MAX - 8, 4096));
    vm_stop(&vm);
  }
}

static void test_a_bulk_copy_into_an_old_array_is_remembered(void) {
  enum { OLD = 5000, YOUNG = 333, AT = 2001 };
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct vm vm = {0};
    vm_start(&vm, plan, "verify=on");
    vm_grow(&vm.main, &vm.main.roots[0], 50000, NODE_BYTES); /* so that a nursery pays */
    vm.global = vm_new(&vm.main, OLD, 0);
    for (int i = 0; i < 2; i++) brg_collect(vm.main.mutator);
    uint64_t fulls = brg_heap_stats(vm.heap).full_collections;
    brg_ref young = vm_new(&vm.main, YOUNG, 0);
    for (size_t i = 0; i < YOUNG; i++) young->slots[i] = vm_new(&vm.main, 0, i);
    brg_slot *to = &vm.global->slots[AT];
    brg_copy_slots(vm.main.mutator, vm.global, to, young->slots, YOUNG);
    brg_copy_slots(vm.main.mutator, vm.global, to + 100, to, YOUNG);
    vm_provoke_collection(&vm.main);
    CU_ASSERT_EQUAL(brg_heap_stats(vm.heap).full_collections == fulls,
                    (plan.traits & HAS_NURSERY) != 0);
    size_t intact = 0;
    for (size_t i = 0; i < YOUNG; i++) intact += to[100 + i]->number == i;
    CU_ASSERT(intact == YOUNG && !to[-1] && !to[100 + YOUNG]);
    vm_stop(&vm);
  }
}

struct sums {
  size_t numbers, leaves, bytes;
};

static void add_up(brg_ref object, size_t bytes, enum brg_kind kind, void *data) {
  struct sums *sums = data;
  *sums = (struct sums){sums->numbers + object->number, sums->leaves + (kind == BRG_LEAF),
                        sums->bytes + bytes};
}

static void test_a_walk_meets_each_live_object_once(void) {
  enum { COUNT = 1000 };
  for (struct plan plan = {0}; next_plan(&plan, ANY_PLAN);) {
    struct vm vm = {0};
    vm_start(&vm, plan, "heap-max=64M");
    for (size_t i = 0; i < COUNT; i++) {
      vm_grow(&vm.main, &vm.global, 1, NODE_BYTES + i * i % 12000);
      brg_ref leaf = vm.main.roots[0] = brg_alloc_leaf(vm.main.mutator, NODE_BYTES + i);
      CU_ASSERT_PTR_NOT_NULL(leaf);
      if (leaf) leaf->number = 0;
    }
    struct sums sums = {0};
    brg_walk_heap(vm.main.mutator, add_up, &sums);
    struct brg_stats stats = brg_heap_stats(vm.heap);
    CU_ASSERT_EQUAL(sums.numbers, COUNT * (COUNT + 1) / 2);
    CU_ASSERT_EQUAL(sums.leaves, plan.traits & COLLECTS ? 1 : COUNT);
    CU_ASSERT_EQUAL(sums.bytes, plan.traits & COLLECTS ? stats.live_bytes : stats.allocated_bytes);
    vm_stop(&vm);
  }
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(test_slots_may_be_tagged_and_of_32_bits),
      BRG_TEST(test_alignment_holds_wherever_an_object_moves),
      BRG_TEST(test_a_bulk_copy_into_an_old_array_is_remembered),
      BRG_TEST(test_a_walk_meets_each_live_object_once),
      {0},
  };
  return brg_test_main(argc, argv, tests);
}
