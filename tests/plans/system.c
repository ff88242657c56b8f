/* A heap among the habits of a process: limits, locked memory, dlclose and errno. */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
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

static void *load_use_and_unload(void *unused) {
  (void)unused;
  void *library = dlopen(SHARED_LIBRARY, RTLD_NOW);
  if (!library) return NULL;
#define LOADED(function) ((__typeof__(function) *)dlsym(library, #function))
  struct brg_heap_spec spec = {&(struct brg_binding){.scan = vm_scan}, .options = "heap-max=4M"};
  struct brg_heap *heap = LOADED(brg_heap_create_for_abi)(BRG_ABI, &spec, NULL);
  if (!heap || !LOADED(brg_attach)(heap, NULL, NULL)) return NULL;
  LOADED(brg_heap_destroy)(heap);
  return dlclose(library) == 0 ? library : NULL;
}

static bool outlive_the_library(struct plan plan) {
  (void)plan;
  void *result = NULL;
  return pthread_join(start_thread(load_use_and_unload, NULL), &result) == 0 && result;
}

static void test_a_thread_exits_after_the_library_is_unloaded(void) {
  if (!sanitized) CU_ASSERT_EQUAL(run_child(outlive_the_library, (struct plan){0}).status, 0);
}

static bool reload_often(struct plan plan) {
  (void)plan;
  for (size_t i = 0; i <= PTHREAD_KEYS_MAX; i++)
    if (!load_use_and_unload(NULL)) return false;
  return true;
}

static void test_the_library_may_be_reloaded_without_limit(void) {
  if (!sanitized && !EMULATED) CU_ASSERT_EQUAL(run_child(reload_often, (struct plan){0}).status, 0);
}

static void scan_and_spoil_errno(brg_ref object, struct brg_visitor *visitor) {
  errno = EINVAL;
  vm_scan(object, visitor);
}

static void *block_until_told(void *data) {
  struct vm *vm = data;
  atomic_uint *step = vm->test;
  struct vm_thread thread = {0};
  vm_attach(vm, &thread);
  bool kept = true;
  for (++*step; *step < 2;) {
    brg_blocking_begin(thread.mutator);
    errno = EPIPE;
    brg_blocking_end(thread.mutator);
    kept &= errno == EPIPE;
  }
  brg_detach(thread.mutator);
  return kept ? vm : NULL;
}

static void test_errno_outlasts_a_blocking_region(void) {
  atomic_uint step = 0;
  struct vm vm = {
      .binding.scan = scan_and_spoil_errno, .pool = pool_with(&eager_policy, 3), .test = &step};
  vm_start(&vm, (struct plan){"mark-sweep"}, "heap-max=64M");
  vm_plant(&vm.main, &vm.global, sanitized ? 12 : 17);
  pthread_t thread = start_thread(block_until_told, &vm);
  await_at_least(&step, 1);
  for (int i = 0; i < 30; i++) brg_collect(vm.main.mutator);
  step++;
  CU_ASSERT_PTR_NOT_NULL(vm_join(&vm, thread));
  vm_stop(&vm);
  brg_pool_destroy(vm.pool);
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(test_only_what_the_heap_has_reached_is_charged),
      BRG_TEST(test_locking_memory_fills_only_what_is_used),
      BRG_TEST(test_a_thread_exits_after_the_library_is_unloaded),
      BRG_TEST(test_the_library_may_be_reloaded_without_limit),
      BRG_TEST(test_errno_outlasts_a_blocking_region),
      {0},
  };
  return brg_test_main(argc, argv, tests);
}
