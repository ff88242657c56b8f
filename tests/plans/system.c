/* A heap in a process that the system treats unusually. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "tests/plans/vm.h"

/* `ulimit -d` charges for writable pages, touched or not, as vm.overcommit_memory=2 does. */
static bool grow_until_refused(struct plan plan) {
  if (setrlimit(RLIMIT_DATA, &(struct rlimit){96 * MIB, 96 * MIB}) != 0) return false;
  struct vm vm = {0};
  vm_start(&vm, plan, "heap-max=4G,workers=2");
  void *volatile beside = malloc(48 * MIB);
  size_t count = vm_grow(&vm.main, &vm.global, SIZE_MAX, KIB);
  bool right = beside && count > 12 * MIB / KIB && vm_length(vm.global) == count;
  free(beside);
  right &= vm_grow(&vm.main, &vm.global, 1, 8 * MIB) == 1;
  vm_stop(&vm);
  return right;
}

static void test_only_what_the_heap_has_reached_is_charged(void) {
  for (struct plan plan = {0}; !sanitized && next_plan(&plan, ANY_PLAN);)
    CU_ASSERT_EQUAL(run_child(grow_until_refused, plan).status, 0);
}

static bool lock_everything(void) { return mlockall(MCL_CURRENT | MCL_FUTURE) == 0; }

static bool may_lock_without_limit(struct plan plan) {
  (void)plan;
  return lock_everything() &&
         mmap(NULL, 1024 * MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
}

static bool run_locked(struct plan plan) {
  static const size_t sizes[] = {NODE_BYTES, 100 * KIB, 3000, 3 * MIB};
  if (!lock_everything()) return false;
  size_t outside = brg_test_resident_bytes();
  struct vm vm = {0};
  vm_start(&vm, plan, "heap-max=16M,workers=1");
  bool right = vm_new(&vm.main, 0, 0) && brg_test_resident_bytes() < outside + 4 * MIB;
  /* Locked pages cannot be traded for others when the free space is in pieces. */
  for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
    size_t count = vm_grow(&vm.main, &vm.main.roots[0], SIZE_MAX, sizes[i]);
    right &= count > 0 && vm_length(vm.main.roots[0]) == count &&
             brg_heap_stats(vm.heap).heap_bytes <= 16 * MIB;
    vm.main.roots[0] = NULL;
    vm_grow(&vm.main, &vm.global, 1, sizes[i] / 4 + NODE_BYTES);
  }
  vm_stop(&vm);
  return right;
}

static void test_locking_memory_fills_only_what_is_used(void) {
  if (sanitized || run_child(may_lock_without_limit, (struct plan){0}).status != 0) {
    printf("skipped: it takes a plain build, and the right to lock memory ");
    return;
  }
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);)
    CU_ASSERT_EQUAL(run_child(run_locked, plan).status, 0);
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(test_only_what_the_heap_has_reached_is_charged),
      BRG_TEST(test_locking_memory_fills_only_what_is_used),
      {0},
  };
  return brg_test_main(argc, argv, tests);
}
