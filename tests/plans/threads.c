/* Mutators that come, go and block while others collect. */
#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tests/plans/vm.h"

struct scene {
  struct vm vm;
  atomic_uint ready, stage, next;
};

static void *publish_one_object(void *argument) {
  struct scene *scene = argument;
  struct vm_thread thread;
  vm_attach(&scene->vm, &thread);
  unsigned index = scene->next++;
  brg_ref object = vm_new(&thread, 0, index), table = scene->vm.global;
  brg_store(thread.mutator, table, &table->slots[index], object);
  if (index % 2) brg_detach(thread.mutator); /* the others are detached as they exit */
  return NULL;
}

static void *collect_until_told(void *argument) {
  struct scene *scene = argument;
  struct vm_thread thread;
  vm_attach(&scene->vm, &thread);
  do {
    brg_collect(thread.mutator);
    scene->ready++;
  } while (!scene->stage);
  brg_detach(thread.mutator);
  return NULL;
}

static void test_threads_come_and_go_during_collections(void) {
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    size_t count = scaled_for(plan, 5120);
    struct scene scene = {0};
    vm_start(&scene.vm, plan, "heap-max=32M");
    scene.vm.global = vm_new(&scene.vm.main, count, 0);
    brg_blocking_begin(scene.vm.main.mutator);
    pthread_t collector = start_thread(collect_until_told, &scene), threads[8];
    await_at_least(&scene.ready, 1);
    for (size_t wave = 0; wave < count / 8; wave++) {
      for (size_t i = 0; i < 8; i++) threads[i] = start_thread(publish_one_object, &scene);
      for (size_t i = 0; i < 8; i++) pthread_join(threads[i], NULL);
    }
    scene.stage = 1;
    pthread_join(collector, NULL);
    brg_blocking_end(scene.vm.main.mutator);
    brg_collect(scene.vm.main.mutator);
    size_t intact = 0;
    for (size_t i = 0; i < count; i++) intact += scene.vm.global->slots[i]->number == i;
    CU_ASSERT_EQUAL(intact, count);
    CU_ASSERT_EQUAL(brg_heap_stats(scene.vm.heap).live_objects, count + 1);
    vm_stop(&scene.vm);
  }
}

static void *make_garbage(void *vm) {
  struct vm_thread thread;
  vm_attach(vm, &thread);
  bool fitted = vm_churn(&thread, scaled(342 * MIB), 256);
  brg_detach(thread.mutator);
  return fitted ? vm : NULL;
}

static void test_collections_go_ahead_without_a_blocked_thread(void) {
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct vm vm = {0};
    vm_start(&vm, plan, "heap-max=32M");
    vm_grow(&vm.main, &vm.main.roots[0], 1000, 256);
    brg_blocking_begin(vm.main.mutator);
    pthread_t threads[3];
    for (size_t i = 0; i < 3; i++) threads[i] = start_thread(make_garbage, &vm);
    for (size_t i = 0; i < 3; i++) CU_ASSERT_PTR_NOT_NULL(vm_join(&vm, threads[i]));
    brg_blocking_end(vm.main.mutator);
    CU_ASSERT(brg_heap_stats(vm.heap).collections > 1);
    CU_ASSERT_EQUAL(vm_length(vm.main.roots[0]), 1000);
    vm_stop(&vm);
  }
}

enum { IN_PAUSE = 1, PAUSE_ENDING };

static void stretch_the_pause(struct brg_mutator *requester) {
  struct scene *scene = vm_of(requester)->test;
  scene->stage = IN_PAUSE;
  await_at_least(&scene->next, 2);
  usleep(30000); /* for a call that is wrongly going to return to do so */
  scene->stage = PAUSE_ENDING;
}

static void announce_call_in_pause(struct scene *scene) {
  await_at_least(&scene->stage, IN_PAUSE);
  scene->next++;
}

static void *leave_if_it_waited(struct scene *scene, struct vm_thread *thread) {
  bool waited = scene->stage == PAUSE_ENDING && brg_heap_stats(scene->vm.heap).pauses == 1;
  brg_detach(thread->mutator);
  return waited ? scene : NULL;
}

static void *unblock_in_the_pause(void *argument) {
  struct scene *scene = argument;
  struct vm_thread thread;
  vm_attach(&scene->vm, &thread);
  brg_blocking_begin(thread.mutator);
  scene->ready++;
  announce_call_in_pause(scene);
  brg_blocking_end(thread.mutator);
  return leave_if_it_waited(scene, &thread);
}

static void *attach_in_the_pause(void *argument) {
  struct scene *scene = argument;
  struct vm_thread thread;
  announce_call_in_pause(scene);
  vm_attach(&scene->vm, &thread);
  return leave_if_it_waited(scene, &thread);
}

static void test_unblocking_and_attaching_wait_for_the_pause(void) {
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct scene scene = {{.binding.before_trace = stretch_the_pause, .test = &scene}};
    vm_start(&scene.vm, plan, "heap-max=8M");
    pthread_t unblocking = start_thread(unblock_in_the_pause, &scene);
    pthread_t attaching = start_thread(attach_in_the_pause, &scene);
    await_at_least(&scene.ready, 1);
    brg_collect(scene.vm.main.mutator);
    CU_ASSERT_PTR_NOT_NULL(vm_join(&scene.vm, unblocking));
    CU_ASSERT_PTR_NOT_NULL(vm_join(&scene.vm, attaching));
    vm_stop(&scene.vm);
  }
}

/* Half of these threads poll, and half block. */
static void *hold_a_list(void *argument) {
  struct scene *scene = argument;
  struct vm_thread thread;
  vm_attach(&scene->vm, &thread);
  vm_grow(&thread, &thread.roots[0], 10, NODE_BYTES);
  bool blocks = scene->ready++ % 2;
  if (blocks) brg_blocking_begin(thread.mutator);
  while (!scene->stage) {
    usleep(20000);
    if (!blocks) brg_poll(thread.mutator);
  }
  if (blocks) brg_blocking_end(thread.mutator);
  bool intact = vm_length(thread.roots[0]) == 10;
  brg_detach(thread.mutator);
  return intact ? scene : NULL;
}

static void test_300_mutators_keep_their_roots(void) {
  enum { MUTATORS = 300, DEPTH = SANITIZED ? 14 : 18, TREE = (1 << DEPTH) - 1 };
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct scene scene = {0};
    vm_start(&scene.vm, plan, "workers=4");
    vm_plant(&scene.vm.main, &scene.vm.global, DEPTH);
    pthread_t threads[MUTATORS];
    brg_blocking_begin(scene.vm.main.mutator);
    for (size_t i = 0; i < MUTATORS; i++) threads[i] = start_thread(hold_a_list, &scene);
    await_at_least(&scene.ready, MUTATORS);
    brg_blocking_end(scene.vm.main.mutator);
    for (int i = 0; i < 2; i++) brg_collect(scene.vm.main.mutator);
    CU_ASSERT_EQUAL(brg_heap_stats(scene.vm.heap).live_objects, TREE + 10 * MUTATORS);
    CU_ASSERT_EQUAL(vm_tree_size(scene.vm.global), TREE);
    scene.stage = 1;
    for (size_t i = 0; i < MUTATORS; i++) CU_ASSERT_PTR_NOT_NULL(vm_join(&scene.vm, threads[i]));
    vm_stop(&scene.vm);
  }
}

static void test_a_thread_attaches_to_a_heap_only_once(void) {
  for (struct plan plan = {0}; next_plan(&plan, ANY_PLAN);) {
    struct vm vm = {0};
    vm_start(&vm, plan, "heap-max=8M");
    struct brg_error error;
    CU_ASSERT_PTR_NULL(brg_attach(vm.heap, NULL, &error));
    CU_ASSERT(error.status == BRG_INVALID && strstr(error.message, "already attached"));
    vm_stop(&vm);
  }
}

static size_t count_mappings(void) {
  FILE *maps = fopen("/proc/self/maps", "re");
  if (!maps) return 0;
  size_t lines = 0;
  for (int letter; (letter = getc(maps)) != EOF;) lines += letter == '\n';
  fclose(maps);
  return lines;
}

static size_t count_threads(void) {
  DIR *tasks = opendir("/proc/self/task");
  if (!tasks) return 0;
  size_t count = 0;
  for (struct dirent *task; (task = readdir(tasks));) count += task->d_name[0] != '.';
  closedir(tasks);
  return count;
}

/* The kernel lists a thread for a moment after it has been joined. */
static bool threads_fall_to(size_t count) {
  for (int tries = 0; tries < 10000 && count_threads() > count; tries++) usleep(1000);
  return count_threads() <= count;
}

static void signal_request(struct brg_mutator *requester) {
  ((struct scene *)vm_of(requester)->test)->next++;
}

static void live_once(struct plan plan, bool leave_with_a_collection_pending) {
  struct scene scene = {{.binding.before_stop = signal_request, .test = &scene}, .stage = 1};
  vm_start(&scene.vm, plan, "workers=4");
  vm_grow(&scene.vm.main, &scene.vm.global, 2 * MIB / KIB, KIB);
  for (size_t bytes = 0; bytes < 48 * MIB; bytes += KIB) brg_alloc_leaf(scene.vm.main.mutator, KIB);
  if (leave_with_a_collection_pending) {
    scene.next = 0;
    pthread_t collector = start_thread(collect_until_told, &scene);
    await_at_least(&scene.next, 1);
    brg_detach(scene.vm.main.mutator);
    pthread_join(collector, NULL);
  }
  vm_stop(&scene.vm);
}

static void test_a_heap_leaves_no_thread_or_mapping_behind(void) {
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    size_t threads = count_threads();
    live_once(plan, true); /* libc keeps stacks and arenas for reuse */
    size_t mappings = count_mappings();
    for (size_t life = 0; life < scaled_for(plan, 200); life++) live_once(plan, life % 4 == 0);
    CU_ASSERT(threads > 0 && threads_fall_to(threads));
    CU_ASSERT(mappings > 0 && (sanitized || count_mappings() <= mappings));
  }
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(test_threads_come_and_go_during_collections),
      BRG_TEST(test_collections_go_ahead_without_a_blocked_thread),
      BRG_TEST(test_unblocking_and_attaching_wait_for_the_pause),
      BRG_TEST(test_300_mutators_keep_their_roots),
      BRG_TEST(test_a_thread_attaches_to_a_heap_only_once),
      BRG_TEST(test_a_heap_leaves_no_thread_or_mapping_behind),
      {0},
  };
  return brg_test_main(argc, argv, tests);
}
