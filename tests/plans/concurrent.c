/* Marking beside the mutators. With no helpers, nothing is scanned between the start of a cycle and
 * the next slice, so what a test does there comes before all marking. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/plans/vm.h"

static const struct plan concurrent = {"concurrent-mark-sweep"};

static bool is_marking(const struct vm *vm) { return vm->main.mutator->barrier_span == 0; }

static void begin_cycle(struct vm *vm) {
  brg_collect(vm->main.mutator);
  while (!is_marking(vm)) brg_alloc_leaf(vm->main.mutator, KIB);
}

static void end_cycle(struct vm *vm) {
  uint64_t before = brg_heap_stats(vm->heap).concurrent_collections;
  while (is_marking(vm)) brg_alloc_leaf(vm->main.mutator, KIB);
  CU_ASSERT_EQUAL(brg_heap_stats(vm->heap).concurrent_collections, before + 1);
}

enum { DEPTH = SANITIZED ? 16 : 19, TREE = (1 << DEPTH) - 1 };

/* Slices are short, so that a tree takes several on any machine. */
static void start_with_a_tree(struct vm *vm, const char *options) {
  vm_start(vm, (struct plan){"auto"}, "pause-goal=100us,%s", options);
  vm_plant(&vm->main, &vm->global, DEPTH);
}

static void test_a_pause_goal_chooses_the_plan_or_is_refused(void) {
  struct vm vm = {0};
  vm_start(&vm, (struct plan){"auto"}, "pause-goal=2ms");
  struct brg_option_value value;
  CU_ASSERT(!brg_heap_option(vm.heap, "plan", &value, NULL) &&
            !strcmp(value.text, concurrent.name));
  vm_stop(&vm);
  struct brg_error error;
  CU_ASSERT_PTR_NULL(brg_heap_create(
      &(struct brg_heap_spec){&(struct brg_binding){.scan = vm_scan}, .options = "pause-goal=2ms"},
      &error));
  CU_ASSERT(strstr(error.message, "pause-goal") && strstr(error.message, "BRG_BARRIER"));
}

static void test_with_no_helpers_the_mutator_marks_in_slices(void) {
  struct vm vm = {0};
  start_with_a_tree(&vm, "workers=1");
  begin_cycle(&vm);
  uint64_t before = brg_heap_stats(vm.heap).slices;
  end_cycle(&vm);
  struct brg_stats stats = brg_heap_stats(vm.heap);
  CU_ASSERT(stats.slices > before + 1 && stats.slice_ns > 0 && stats.fell_behind == 0);
  CU_ASSERT_EQUAL(vm_tree_size(vm.global), TREE);
  vm_stop(&vm);
}

static atomic_uint scans;

static void count_and_scan(brg_ref object, struct brg_visitor *visitor) {
  scans++;
  vm_scan(object, visitor);
}

/* No collection comes first: a helper on its way back from one would miss the call, until a slice
 * renewed it. */
static void test_helpers_mark_while_the_mutator_does_nothing(void) {
  struct vm vm = {.binding.scan = count_and_scan, .pool = pool_with(&eager_policy, 3)};
  vm_start(&vm, concurrent, "heap-max=64M");
  vm_plant(&vm.main, &vm.global, 14);
  while (!is_marking(&vm)) brg_alloc_leaf(vm.main.mutator, KIB);
  await_at_least(&scans, (1 << 14) - 1);
  CU_ASSERT(is_marking(&vm) && brg_heap_stats(vm.heap).slices == 0);
  end_cycle(&vm);
  begin_cycle(&vm); /* it is destroyed in the middle of this one */
  vm_stop(&vm);
  brg_pool_destroy(vm.pool);
}

static bool fall_behind(struct plan plan) {
  struct vm vm = {0};
  vm_start(&vm, plan, "workers=1,heap-max=16M,log=on");
  vm_plant(&vm.main, &vm.global, 12);
  begin_cycle(&vm);
  brg_ramp_up_begin(vm.main.mutator);
  return vm_churn(&vm.main, 20 * MIB, 4 * KIB) && brg_heap_stats(vm.heap).fell_behind == 1 &&
         vm_tree_size(vm.global) == (1 << 12) - 1;
}

static void test_marking_that_falls_behind_ends_in_a_pause_and_says_so(void) {
  struct child child = run_child(fall_behind, concurrent);
  CU_ASSERT(child.status == 0 && strstr(child.errors, "concurrent (marking fell behind)"));
}

/* Each way takes the only reference to a list out of an unscanned object, into a root. */
enum way { BY_STORE, BY_SWAP, BY_COPY, BY_ANOTHER_THREAD, WAYS, WITHOUT_BARRIER };

static void *overwrite_and_exit(void *argument) {
  struct vm *vm = argument;
  struct vm_thread thread;
  vm_attach(vm, &thread);
  brg_store(thread.mutator, vm->global, vm->global->slots, NULL);
  return NULL;
}

static size_t hide_a_list(struct vm *vm, enum way way) {
  vm->global = vm_new(&vm->main, 2, 0);
  vm_grow(&vm->main, &vm->main.roots[0], 100, NODE_BYTES);
  brg_store(vm->main.mutator, vm->global, vm->global->slots, vm->main.roots[0]);
  vm->main.roots[0] = NULL;
  begin_cycle(vm);
  brg_ref holder = vm->global, list = vm->main.roots[0] = holder->slots[0];
  if (way == BY_STORE) brg_store(vm->main.mutator, holder, holder->slots, NULL);
  if (way == BY_SWAP) brg_compare_and_swap(vm->main.mutator, holder, holder->slots, &list, NULL);
  if (way == BY_COPY) brg_copy_slots(vm->main.mutator, holder, holder->slots, holder->slots + 1, 1);
  if (way == BY_ANOTHER_THREAD) vm_join(vm, start_thread(overwrite_and_exit, vm));
  if (way == WITHOUT_BARRIER) holder->slots[0] = NULL;
  CU_ASSERT_PTR_NULL(holder->slots[0]);
  end_cycle(vm);
  return brg_heap_stats(vm->heap).live_objects > 100 ? vm_length(vm->main.roots[0]) : 0;
}

static void test_what_the_snapshot_reached_survives_any_overwrite(void) {
  struct vm vm = {0};
  vm_start(&vm, concurrent, "workers=1,verify=on");
  for (enum way way = BY_STORE; way < WAYS; way++) {
    vm.main.roots[0] = NULL;
    CU_ASSERT_EQUAL(hide_a_list(&vm, way), 100);
  }
  vm_stop(&vm);
}

static bool break_the_snapshot(struct plan plan) {
  struct vm vm = {0};
  vm_start(&vm, plan, "workers=1,verify=on");
  return hide_a_list(&vm, WITHOUT_BARRIER);
}

static void test_the_verifier_catches_a_broken_snapshot(void) {
  struct child child = run_child(break_the_snapshot, concurrent);
  CU_ASSERT(WIFSIGNALED(child.status) && WTERMSIG(child.status) == SIGABRT);
  CU_ASSERT(strstr(child.errors, "the snapshot missed") && strstr(child.errors, "of thread"));
}

/* Stops a helper between the two slots of the object in `global`. */
static struct {
  _Atomic brg_ref holder;
  atomic_uint reached, released, scanned_too_soon;
} gate;

static void scan_through_gate(brg_ref object, struct brg_visitor *visitor) {
  gate.scanned_too_soon += object->number == 0;
  for (size_t i = 0; i < object->count; i++) {
    if (i == 1 && object == gate.holder) {
      gate.reached = 1;
      await_at_least(&gate.released, 1);
    }
    brg_visit(visitor, &object->slots[i]);
  }
}

/* The helper has by then read the marks around the first slot's object, where the new one lies. */
static void test_an_object_born_in_a_cycle_is_not_scanned_while_it_is_initialised(void) {
  struct vm vm = {.binding.scan = scan_through_gate, .pool = pool_with(&eager_policy, 2)};
  vm_start(&vm, concurrent, "heap-max=64M");
  vm.global = vm_new(&vm.main, 2, 1);
  vm.global->slots[0] = vm_new(&vm.main, 2, 2);
  gate.holder = vm.global;
  while (!is_marking(&vm)) brg_alloc_leaf(vm.main.mutator, KIB);
  await_at_least(&gate.reached, 1);
  struct brg_ramp ramp = brg_ramp_up_begin(vm.main.mutator);
  brg_ref fresh = brg_alloc(vm.main.mutator, NODE_BYTES);
  CU_ASSERT_EQUAL((uintptr_t)fresh / BRG_MARK_WORD_BYTES,
                  (uintptr_t)vm.global->slots[0] / BRG_MARK_WORD_BYTES);
  brg_store(vm.main.mutator, vm.global, &vm.global->slots[1], fresh);
  brg_ramp_up_end(vm.main.mutator, ramp);
  gate.released = 1;
  end_cycle(&vm);
  CU_ASSERT_EQUAL(gate.scanned_too_soon, 0);
  vm_stop(&vm);
  brg_pool_destroy(vm.pool);
}

/* Lets the helper go once the mutator has tried slices enough for 128 MiB of allocation. */
static void *release_after_many_slices(void *heap) {
  while (brg_heap_stats(heap).slices < 4000) usleep(100);
  gate.released = 1;
  return NULL;
}

static void test_the_heap_stays_bounded_while_a_helper_is_held_up(void) {
  struct vm vm = {.binding.scan = scan_through_gate, .pool = pool_with(&eager_policy, 2)};
  vm_start(&vm, concurrent, "heap-max=1G");
  gate.reached = gate.released = 0;
  gate.holder = vm.global = vm_new(&vm.main, 2, 1);
  while (!is_marking(&vm)) brg_alloc_leaf(vm.main.mutator, KIB);
  await_at_least(&gate.reached, 1);
  pthread_t releaser = start_thread(release_after_many_slices, vm.heap);
  end_cycle(&vm);
  CU_ASSERT(brg_heap_stats(vm.heap).allocated_bytes < 16 * MIB);
  vm_join(&vm, releaser);
  vm_stop(&vm);
  brg_pool_destroy(vm.pool);
}

static void count_run(struct brg_mutator *mutator, brg_ref object, void *runs) {
  (void)mutator;
  *(size_t *)runs += vm_length(object) == 10;
}

/* Two lists, each held only by a weak reference, and finalizable. */
static void make_weak_lists(struct vm *vm, size_t *runs) {
  vm->global = vm_new_weak(&vm->main, 2);
  for (size_t i = 0; i < 2; i++) {
    brg_ref *list = &vm->main.roots[0];
    vm_grow(&vm->main, list, 10, NODE_BYTES);
    brg_ephemeron_set(vm->main.mutator, vm->global, vm_ephemeron(vm->global, i), *list, NULL);
    CU_ASSERT_EQUAL(brg_finalize(vm->main.mutator, *list, (struct brg_finalizer){count_run, runs}),
                    BRG_OK);
    *list = NULL;
  }
}

static void test_a_weak_read_in_a_cycle_saves_its_object_and_no_other(void) {
  size_t runs = 0;
  struct vm vm = {0};
  vm_start(&vm, concurrent, "workers=1,verify=on");
  make_weak_lists(&vm, &runs);
  while (!is_marking(&vm)) brg_alloc_leaf(vm.main.mutator, KIB);
  vm.main.roots[0] = brg_ephemeron_key(vm.main.mutator, vm_ephemeron(vm.global, 0));
  end_cycle(&vm);
  CU_ASSERT_EQUAL(vm_length(vm.main.roots[0]), 10);
  CU_ASSERT_PTR_EQUAL(brg_ephemeron_key(vm.main.mutator, vm_ephemeron(vm.global, 0)),
                      vm.main.roots[0]);
  CU_ASSERT_PTR_NULL(brg_ephemeron_key(vm.main.mutator, vm_ephemeron(vm.global, 1)));
  CU_ASSERT(brg_run_finalizers(vm.main.mutator) == 1 && runs == 1);
  vm_stop(&vm);
}

static void read_weakly(struct brg_mutator *requester) {
  brg_weak_read(requester, vm_of(requester)->global);
}

/* The hook runs between the end of the cycle and the full collection that was asked for. */
static void test_a_hook_may_read_weakly_in_the_pause_that_ends_a_cycle(void) {
  struct vm vm = {.binding.before_trace = read_weakly};
  vm_start(&vm, concurrent, "workers=1");
  vm_grow(&vm.main, &vm.global, 100, NODE_BYTES);
  begin_cycle(&vm);
  brg_collect(vm.main.mutator);
  CU_ASSERT_EQUAL(brg_heap_stats(vm.heap).live_objects, 100);
  vm_stop(&vm);
}

static void test_parent_and_child_both_finish_a_cycle_that_a_fork_interrupts(void) {
  for (int workers = 1; workers <= (sanitized ? 1 : 3); workers++) {
    struct vm vm = {.pool = pool_with(&eager_policy, (unsigned)workers)};
    start_with_a_tree(&vm, "verify=on");
    begin_cycle(&vm);
    vm.main.roots[0] = vm.global->slots[0];
    brg_store(vm.main.mutator, vm.global, vm.global->slots, NULL);
    pid_t child = fork();
    bool was_marking = is_marking(&vm);
    end_cycle(&vm);
    brg_store(vm.main.mutator, vm.global, vm.global->slots, vm.main.roots[0]);
    vm_provoke_collection(&vm.main);
    bool intact = was_marking && vm_tree_size(vm.global) == TREE;
    vm_stop(&vm);
    brg_pool_destroy(vm.pool);
    if (child == 0) _exit(!intact);
    int status = -1;
    CU_ASSERT(intact && waitpid(child, &status, 0) == child && status == 0);
  }
}

/* Gives the pacer something to count, and leaves the heap's pages as they are. */
static void allocate_outside(struct vm *vm, size_t bytes) {
  brg_external_allocated(vm->main.mutator, NULL, bytes);
  brg_external_freed(vm->heap, NULL, bytes);
}

/* The marks before last are cleared after the pause, and by then the heap has shrunk under them. */
static void test_a_heap_that_shrinks_after_a_cycle_grows_back_with_no_old_marks(void) {
  enum { BYTES = 256, NODES = 80000 };
  struct vm vm = {0};
  vm_start(&vm, concurrent, "workers=1");
  struct brg_ramp ramp = brg_ramp_up_begin(vm.main.mutator);
  vm_grow(&vm.main, &vm.global, NODES, BYTES);
  brg_ramp_up_end(vm.main.mutator, ramp);
  brg_collect(vm.main.mutator);
  vm.global = NULL;
  while (!brg_heap_stats(vm.heap).concurrent_collections) allocate_outside(&vm, 64 * KIB);
  CU_ASSERT(brg_heap_stats(vm.heap).heap_bytes < (size_t)NODES * BYTES);

  brg_ramp_up_begin(vm.main.mutator);
  vm_grow(&vm.main, &vm.global, NODES, BYTES);
  brg_collect(vm.main.mutator);
  CU_ASSERT_EQUAL(brg_heap_stats(vm.heap).live_objects, NODES);
  vm_stop(&vm);
}

/* At one slice each, the heap would grow by as many of these as marking takes slices. */
static void test_a_huge_allocation_pays_for_its_size(void) {
  for (int outside = 0; outside <= 1; outside++) {
    struct vm vm = {0};
    vm_start(&vm, concurrent, "workers=1,pause-goal=100us,heap-max=2G");
    vm_plant(&vm.main, &vm.global, DEPTH);
    begin_cycle(&vm);
    uint64_t before = brg_heap_stats(vm.heap).collections;
    for (int i = 0; i < 4; i++) {
      if (outside)
        allocate_outside(&vm, 256 * MIB);
      else
        CU_ASSERT_PTR_NOT_NULL(brg_alloc_leaf(vm.main.mutator, 256 * MIB));
    }
    struct brg_stats stats = brg_heap_stats(vm.heap);
    CU_ASSERT(stats.collections > before && stats.fell_behind == 0);
    CU_ASSERT_EQUAL(vm_tree_size(vm.global), TREE);
    vm_stop(&vm);
  }
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(test_a_pause_goal_chooses_the_plan_or_is_refused),
      BRG_TEST(test_with_no_helpers_the_mutator_marks_in_slices),
      BRG_TEST(test_helpers_mark_while_the_mutator_does_nothing),
      BRG_TEST(test_marking_that_falls_behind_ends_in_a_pause_and_says_so),
      BRG_TEST(test_what_the_snapshot_reached_survives_any_overwrite),
      BRG_TEST(test_the_verifier_catches_a_broken_snapshot),
      BRG_TEST(test_an_object_born_in_a_cycle_is_not_scanned_while_it_is_initialised),
      BRG_TEST(test_a_weak_read_in_a_cycle_saves_its_object_and_no_other),
      BRG_TEST(test_a_hook_may_read_weakly_in_the_pause_that_ends_a_cycle),
      BRG_TEST(test_parent_and_child_both_finish_a_cycle_that_a_fork_interrupts),
      BRG_TEST(test_a_heap_that_shrinks_after_a_cycle_grows_back_with_no_old_marks),
      BRG_TEST(test_a_huge_allocation_pays_for_its_size),
      BRG_TEST(test_the_heap_stays_bounded_while_a_helper_is_held_up),
      {0},
  };
  return brg_test_main(argc, argv, tests);
}
