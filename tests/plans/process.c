/* Fork, disabling, warnings, and a system that limits or refuses, which the linker arranges. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/plans/vm.h"

static atomic_long calls_until_refusal = -1; /* negative for never */
static atomic_uint refusals;
static const char *const *mock_files; /* paths and contents in turn */

static bool refuses(void) {
  if (calls_until_refusal > 0) calls_until_refusal--;
  refusals += calls_until_refusal == 0;
  return calls_until_refusal == 0;
}

__typeof__(mmap) real_mmap __asm__("__real_mmap"), refusing_mmap __asm__("__wrap_mmap");
__typeof__(pthread_create) real_create __asm__("__real_pthread_create"), refusing_create
    __asm__("__wrap_pthread_create");
int real_open(const char *path, int flags) __asm__("__real_open");
int mock_open(const char *path, int flags) __asm__("__wrap_open");

void *refusing_mmap(void *start, size_t bytes, int protection, int flags, int file, off_t offset) {
  return refuses() ? MAP_FAILED : real_mmap(start, bytes, protection, flags, file, offset);
}

int refusing_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *),
                    void *argument) {
  return refuses() ? EAGAIN : real_create(thread, attributes, body, argument);
}

int mock_open(const char *path, int flags) {
  if (!mock_files) return real_open(path, flags);
  for (const char *const *mock = mock_files; *mock; mock += 2) {
    if (strcmp(path, mock[0]) != 0) continue;
    int file = memfd_create("mock", MFD_CLOEXEC);
    CU_ASSERT(pwrite(file, mock[1], strlen(mock[1]), 0) > 0);
    return file;
  }
  return -1;
}

struct scene {
  struct vm vm;
  atomic_uint stop, violations;
};

static void *churn_until_told(void *argument) {
  struct scene *scene = argument;
  struct vm_thread thread;
  vm_attach(&scene->vm, &thread);
  while (!scene->stop) scene->violations += !vm_churn(&thread, 64 * KIB, 4 * KIB);
  return NULL;
}

static bool child_keeps_its_data(struct vm *vm, size_t nodes, size_t garbage_bytes) {
  pid_t child = fork();
  if (child == 0) {
    uint64_t before = brg_heap_stats(vm->heap).collections;
    for (size_t bytes = 0; bytes < garbage_bytes; bytes += 4 * KIB)
      brg_alloc_leaf(vm->main.mutator, 4 * KIB);
    brg_collect(vm->main.mutator);
    struct brg_stats stats = brg_heap_stats(vm->heap);
    bool kept =
        vm_length(vm->global) == nodes && stats.live_objects == nodes && stats.collections > before;
    vm_stop(vm);
    _exit(!kept);
  }
  int status = -1;
  brg_blocking_begin(vm->main.mutator);
  waitpid(child, &status, 0);
  brg_blocking_end(vm->main.mutator);
  return status == 0;
}

/* A sanitizer's runtime cannot start a thread in such a child, so there it gets no helpers. */
static void test_parent_and_child_of_a_fork_both_carry_on(void) {
  size_t nodes = scaled(16 * MIB) / KIB;
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct scene scene = {0};
    vm_start(&scene.vm, plan, "workers=%d", sanitized ? 1 : 4);
    vm_grow(&scene.vm.main, &scene.vm.global, nodes, KIB);
    pthread_t other = start_thread(churn_until_told, &scene);
    vm_provoke_collection(&scene.vm.main);
    for (size_t i = 0; i <= scaled_for(plan, 100); i++)
      CU_ASSERT(child_keeps_its_data(&scene.vm, nodes, i == 0 ? scaled(200 * MIB) : MIB));
    scene.stop = 1;
    vm_join(&scene.vm, other);
    brg_collect(scene.vm.main.mutator);
    CU_ASSERT(vm_length(scene.vm.global) == nodes && scene.violations == 0);
    vm_stop(&scene.vm);
  }
}

static void *disable_and_enable(void *argument) {
  struct scene *scene = argument;
  struct vm_thread thread;
  vm_attach(&scene->vm, &thread);
  for (size_t i = 0; i < scaled(25000) || brg_heap_stats(scene->vm.heap).collections < 3; i++) {
    brg_disable_collection(thread.mutator);
    uint64_t before = brg_heap_stats(scene->vm.heap).collections;
    brg_disable_collection(thread.mutator);
    brg_enable_collection(thread.mutator);
    if (i % 2)
      brg_collect(thread.mutator);
    else
      brg_poll(thread.mutator);
    scene->violations += brg_heap_stats(scene->vm.heap).collections != before;
    brg_enable_collection(thread.mutator);
  }
  brg_disable_collection(thread.mutator); /* its exit undoes this */
  return NULL;
}

static void test_no_collection_runs_while_any_thread_has_disabled_it(void) {
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct scene scene = {0};
    vm_start(&scene.vm, plan, "heap-max=%dM,stall-warning=1h", sanitized ? 4 : 32);
    pthread_t threads[8];
    for (size_t i = 0; i < 8; i++)
      threads[i] = start_thread(i < 4 ? disable_and_enable : churn_until_told, &scene);
    for (size_t i = 0; i < 8; i++) {
      scene.stop = i >= 4;
      vm_join(&scene.vm, threads[i]);
    }
    CU_ASSERT_EQUAL(scene.violations, 0);
    brg_disable_collection(scene.vm.main.mutator);
    CU_ASSERT_FALSE(vm_churn(&scene.vm.main, 64 * MIB, 64 * KIB));
    brg_enable_collection(scene.vm.main.mutator);
    CU_ASSERT(vm_churn(&scene.vm.main, MIB, 64 * KIB));
    vm_stop(&scene.vm);
  }
}

/* It reaches no safepoint until the warning is out. */
static void *spin_until_named(void *argument) {
  struct scene *scene = argument;
  struct vm_thread thread;
  vm_attach(&scene->vm, &thread);
  brg_mutator_set_name(thread.mutator, "100%s busy");
  for (scene->stop = 1; lseek(STDERR_FILENO, 0, SEEK_END) == 0;) usleep(1000);
  brg_poll(thread.mutator);
  return NULL;
}

static bool collect_beside_a_spinner(struct plan plan) {
  struct scene scene = {0};
  vm_start(&scene.vm, plan, "stall-warning=20ms,workers=1");
  pthread_t spinner = start_thread(spin_until_named, &scene);
  await_at_least(&scene.stop, 1);
  brg_collect(scene.vm.main.mutator);
  vm_join(&scene.vm, spinner);
  struct brg_stats stats = brg_heap_stats(scene.vm.heap);
  return stats.collections == 1 && stats.safepoint_ns >= 20000000;
}

static void test_a_mutator_that_reaches_no_safepoint_is_named(void) {
  struct child child = run_child(collect_beside_a_spinner, (struct plan){"auto"});
  CU_ASSERT_EQUAL(child.status, 0);
  CU_ASSERT_PTR_NOT_NULL(
      strstr(child.errors, "stopping the mutators: '100%s busy' has not reached"));
}

/* Returns whether the system refused anything. */
static bool live_with_refusals(struct plan plan, long first_refused) {
  refusals = 0;
  calls_until_refusal = first_refused;
  char options[64];
  snprintf(options, sizeof options, "plan=%s,workers=3,heap-max=8M", plan.name);
  struct brg_error error = {0};
  struct brg_heap *trial = brg_heap_create(
      &(struct brg_heap_spec){&(struct brg_binding){BRG_MOVING | BRG_BARRIER, vm_scan},
                              .options = options},
      &error);
  CU_ASSERT(trial || (error.status == BRG_NO_MEMORY && *error.message));
  brg_heap_destroy(trial);
  if (trial) {
    struct vm vm = {0};
    calls_until_refusal = first_refused;
    vm_start(&vm, plan, "%s", options);
    vm_plant(&vm.main, &vm.global, 15);
    vm_provoke_collection(&vm.main);
    brg_collect(vm.main.mutator);
    CU_ASSERT_EQUAL(vm_tree_size(vm.global), (1 << 15) - 1);
    vm_stop(&vm);
  }
  calls_until_refusal = -1;
  return refusals > 0;
}

static void test_a_refused_mapping_or_thread_is_reported_or_survived(void) {
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    long first_refused = 1;
    while (live_with_refusals(plan, first_refused)) first_refused++;
    CU_ASSERT(first_refused > 4); /* two mappings and two helpers, at the least */
  }
}

static uint64_t default_heap_max(const char *const *files) {
  struct vm vm = {0};
  mock_files = files;
  vm_start(&vm, (struct plan){"auto"}, "heap-max=auto,workers=1");
  mock_files = NULL;
  struct brg_option_value value;
  CU_ASSERT_EQUAL(brg_heap_option(vm.heap, "heap-max", &value, NULL), BRG_OK);
  vm_stop(&vm);
  char *unit;
  uint64_t number = strtoull(value.text, &unit, 10);
  return number << (*unit == 'G' ? 30 : *unit == 'M' ? 20 : 0);
}

#define FILES(...) ((const char *const[]){__VA_ARGS__, NULL})

static void test_the_default_heap_keeps_within_its_cgroup(void) {
  static const char *const groups[][3] = {
      {"0::/a/b\n", "/sys/fs/cgroup/./a/b/memory.max", "/sys/fs/cgroup/./a/memory.max"},
      {"4:memory:/a/b\n", "/sys/fs/cgroup/memory/a/b/memory.limit_in_bytes",
       "/sys/fs/cgroup/memory/a/memory.limit_in_bytes"}};
  uint64_t physical = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
  for (size_t i = 0; i < 2; i++) {
    const char *self = "/proc/self/cgroup", *line = groups[i][0], *own = groups[i][1],
               *parent = groups[i][2];
    const char *none = i ? "9223372036854771712\n" : "max\n", *limit = "268435456\n";
    CU_ASSERT_EQUAL(default_heap_max(FILES(self, line, own, limit, parent, none)), 192 * MIB);
    CU_ASSERT_EQUAL(default_heap_max(FILES(self, line, own, none, parent, limit)), 192 * MIB);
    CU_ASSERT_EQUAL(default_heap_max(FILES(self, line, own, none)) / MIB, physical / 4 * 3 / MIB);
    CU_ASSERT_EQUAL(default_heap_max(FILES(self, line)) / MIB, physical / 4 * 3 / MIB);
  }
}

static void test_a_new_heap_is_resident_in_under_a_mebibyte(void) {
  for (struct plan plan = {0}; !sanitized && next_plan(&plan, ANY_PLAN);) {
    size_t before = brg_test_resident_bytes();
    struct vm vm = {0};
    vm_start(&vm, plan, "heap-max=auto");
    vm.global = vm_new(&vm.main, 0, 0);
    CU_ASSERT(brg_test_resident_bytes() < before + MIB);
    vm_stop(&vm);
  }
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(test_a_new_heap_is_resident_in_under_a_mebibyte),
      BRG_TEST(test_a_mutator_that_reaches_no_safepoint_is_named),
      BRG_TEST(test_parent_and_child_of_a_fork_both_carry_on),
      BRG_TEST(test_no_collection_runs_while_any_thread_has_disabled_it),
      BRG_TEST(test_a_refused_mapping_or_thread_is_reported_or_survived),
      BRG_TEST(test_the_default_heap_keeps_within_its_cgroup),
      {0},
  };
  return brg_test_main(argc, argv, tests);
}
