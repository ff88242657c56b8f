/* The heap's size follows what is live, within its bounds, as the kernel counts it. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "scheduler/machine.h"
#include "tests/plans/vm.h"

/* The linker sends the library's calls here. */
static atomic_size_t memory_calls;
__typeof__(madvise) __real_madvise, __wrap_madvise;
__typeof__(mmap) __real_mmap, __wrap_mmap;
__typeof__(munmap) __real_munmap, __wrap_munmap;

static _Thread_local bool is_mutator;
static atomic_uint faults_by_helpers;

int __wrap_madvise(void *start, size_t bytes, int advice) {
  memory_calls++;
  if (advice == MADV_POPULATE_WRITE && !is_mutator) faults_by_helpers++;
  return __real_madvise(start, bytes, advice);
}

void *__wrap_mmap(void *start, size_t bytes, int protection, int flags, int file, off_t offset) {
  memory_calls++;
  return __real_mmap(start, bytes, protection, flags, file, offset);
}

int __wrap_munmap(void *start, size_t bytes) {
  memory_calls++;
  return __real_munmap(start, bytes);
}

/* A sanitizer's own memory would drown the figure. */
static bool resident_is_below(size_t bytes) {
  size_t resident = brg_test_resident_bytes();
  if (sanitized || resident < bytes) return true;
  printf("\n%zu KiB are resident, not under %zu\n", resident / KIB, bytes / KIB);
  return false;
}

static void test_a_huge_limit_costs_nothing_until_it_is_used(void) {
  for (struct plan plan = {0}; next_plan(&plan, ANY_PLAN);) {
    struct vm vm = {0};
    vm_start(&vm, plan, EMULATED ? "heap-max=1G" : "heap-max=64G");
    vm_grow(&vm.main, &vm.global, MIB / NODE_BYTES, NODE_BYTES);
    brg_collect(vm.main.mutator);
    CU_ASSERT(resident_is_below(16 * MIB));
    CU_ASSERT(brg_heap_stats(vm.heap).heap_bytes < 8 * MIB);
    vm_stop(&vm);
  }
}

static void test_garbage_alone_does_not_grow_the_heap(void) {
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct vm vm = {0};
    vm_start(&vm, plan, EMULATED ? "heap-max=1G" : "heap-max=auto");
    CU_ASSERT(vm_churn(&vm.main, scaled(256 * MIB), 64));
    CU_ASSERT(brg_heap_stats(vm.heap).heap_bytes < 12 * MIB);
    vm_stop(&vm);
  }
}

static void test_the_heap_follows_the_live_size_both_ways(void) {
  size_t peak = sanitized ? 48 * MIB : 128 * MIB;
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct vm vm = {0};
    vm_start(&vm, plan, "heap-min=1M,heap-max=512M");
    CU_ASSERT(vm_grow(&vm.main, &vm.main.roots[0], 1, 32 * MIB));
    vm_grow(&vm.main, &vm.global, (peak - 32 * MIB) / KIB, KIB);
    struct brg_stats grown = brg_heap_stats(vm.heap);
    CU_ASSERT(grown.collections <= 12);
    CU_ASSERT(grown.heap_bytes >= peak && grown.heap_bytes <= 3 * peak);
    vm.global = vm.main.roots[0] = NULL;
    vm_grow(&vm.main, &vm.global, 4 * MIB / KIB, KIB);
    /* Nobody asks for a collection: allocation alone must bring the heap down. */
    while (brg_heap_stats(vm.heap).heap_bytes > 32 * MIB &&
           brg_heap_stats(vm.heap).collections < grown.collections + 60)
      for (int i = 0; i < 256; i++) brg_alloc_leaf(vm.main.mutator, 4 * KIB);
    CU_ASSERT(brg_heap_stats(vm.heap).heap_bytes <= 32 * MIB);
    CU_ASSERT_EQUAL(vm_length(vm.global), 4 * MIB / KIB);
    vm_stop(&vm);
  }
}

static void test_memory_goes_back_to_the_system(void) {
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct vm vm = {0};
    vm_start(&vm, plan, "heap-max=2G");
    vm_grow(&vm.main, &vm.main.roots[0], scaled(504 * MIB) / KIB, KIB);
    /* What stays comes last, so it lies at the top of the heap. */
    vm_grow(&vm.main, &vm.global, 8 * MIB / KIB, KIB);
    brg_collect(vm.main.mutator);
    CU_ASSERT(brg_test_resident_bytes() > scaled(512 * MIB));
    vm.main.roots[0] = NULL;
    for (int i = 0; i < 5; i++) brg_collect(vm.main.mutator);
    CU_ASSERT(resident_is_below(64 * MIB));
    CU_ASSERT_EQUAL(vm_length(vm.global), 8 * MIB / KIB);
    vm_stop(&vm);
  }
}

static void test_heap_max_bounds_resident_memory(void) {
  static const size_t sizes[] = {NODE_BYTES, 100 * KIB, 3000, 3 * MIB, 200, 12 * KIB};
  size_t limit = sanitized ? 8 * MIB : 64 * MIB;
  for (struct plan plan = {0}; next_plan(&plan, ANY_PLAN);) {
    struct vm vm = {0};
    size_t outside = brg_test_resident_bytes() + MIB; /* code, stacks and the scheduler */
    vm_start(&vm, plan, "heap-max=%zu,workers=2", limit);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
      vm_grow(&vm.main, &vm.main.roots[i % 2], SIZE_MAX, sizes[i]);
      CU_ASSERT(resident_is_below(outside + limit));
      size_t counted = brg_heap_stats(vm.heap).heap_bytes;
      CU_ASSERT(counted > limit / 2 && counted <= limit);
      vm.main.roots[i % 2] = NULL;
      vm_grow(&vm.main, &vm.global, 1, sizes[i] / 4 + NODE_BYTES); /* breaks up the free space */
    }
    vm_stop(&vm);
  }
}

static void test_heap_min_and_space_overhead_spare_collections(void) {
  static const char *const settings[] = {"space-overhead=50", "space-overhead=400", "heap-min=64M"};
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    uint64_t collections[3];
    for (size_t i = 0; i < 3; i++) {
      struct vm vm = {0};
      vm_start(&vm, plan, "workers=1,%s", settings[i]); /* a late helper would stretch a cycle */
      vm_grow(&vm.main, &vm.global, 8 * MIB / KIB, KIB);
      brg_collect(vm.main.mutator);
      for (int count = 0; count < 32768; count++) brg_alloc_leaf(vm.main.mutator, 4 * KIB);
      collections[i] = brg_heap_stats(vm.heap).collections;
      vm_stop(&vm);
    }
    CU_ASSERT(collections[0] > 2 * collections[1] && collections[0] > 2 * collections[2]);
  }
}

static void test_large_objects_reuse_memory_without_system_calls(void) {
  uint64_t seed = brg_test_seed();
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct vm vm = {0};
    vm_start(&vm, plan, EMULATED ? "heap-max=1G" : "heap-max=auto");
    size_t objects = scaled(80000), before = memory_calls;
    for (size_t i = 0; i < objects; i++) {
      size_t bytes = BRG_MAX_SMALL_BYTES + 1 + brg_test_random(&seed, 120 * KIB);
      vm.main.roots[i % 4] = brg_alloc_leaf(vm.main.mutator, bytes);
    }
    CU_ASSERT(before > 0 && memory_calls - before < objects / 50);
    CU_ASSERT(brg_heap_stats(vm.heap).heap_bytes < 16 * MIB);
    vm_stop(&vm);
  }
}

static void test_long_roots_earn_room_as_live_data_does(void) {
  enum { ROOT_BYTES = 60 * MIB, GARBAGE_BYTES = 160 * MIB };
  brg_ref *roots = calloc(1, ROOT_BYTES);
  struct vm vm = {0};
  vm_start(&vm, (struct plan){"auto"}, "space-overhead=100");
  CU_ASSERT(brg_roots_add(vm.main.mutator, roots, ROOT_BYTES / sizeof(brg_ref), &brg_plain_slots) !=
            NULL);
  vm_churn(&vm.main, GARBAGE_BYTES, KIB);
  CU_ASSERT(brg_heap_stats(vm.heap).collections <= GARBAGE_BYTES / (ROOT_BYTES / 3) + 2);
  vm_stop(&vm);
  free(roots);
}

static void test_a_helper_faults_ahead_but_not_far(void) {
  is_mutator = true;
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct vm vm = {0};
    faults_by_helpers = 0;
    vm_start(&vm, plan, "heap-min=256M,workers=2");
    vm.global = vm_new(&vm.main, 1200, 0); /* leaves cold pages before the first block */
    vm_churn(&vm.main, 24 * MIB, 256);
    if (brg_machine_cpus() > 1) await_at_least(&faults_by_helpers, 1);
    CU_ASSERT(brg_heap_stats(vm.heap).heap_bytes < 36 * MIB);
    vm_stop(&vm);
  }
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(test_a_huge_limit_costs_nothing_until_it_is_used),
      BRG_TEST(test_garbage_alone_does_not_grow_the_heap),
      BRG_TEST(test_the_heap_follows_the_live_size_both_ways),
      BRG_TEST(test_memory_goes_back_to_the_system),
      BRG_TEST(test_heap_max_bounds_resident_memory),
      BRG_TEST(test_heap_min_and_space_overhead_spare_collections),
      BRG_TEST(test_large_objects_reuse_memory_without_system_calls),
      BRG_TEST(test_long_roots_earn_room_as_live_data_does),
      BRG_TEST(test_a_helper_faults_ahead_but_not_far),
      {0},
  };
  return brg_test_main(argc, argv, tests);
}
