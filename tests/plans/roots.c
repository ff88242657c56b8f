/* Pins, handles, ranges, ambiguous words and stacks. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "tests/plans/vm.h"

enum { PINNED = 1000, SPACING = SANITIZED ? 20 : 100 };

static void visit_odd_pins(void *vm, struct brg_visitor *visitor) {
  brg_ref *pinned = ((struct vm *)vm)->test;
  for (size_t i = 1; i < PINNED; i += 2) brg_visit(visitor, &pinned[i]);
}

/* The table in `global` follows any move. Its even entries stay pinned; the odd ones never were. */
static size_t count_in_place(const struct vm *vm, const brg_ref *addresses) {
  size_t count = 0;
  for (size_t i = 0; i < PINNED; i++)
    count += vm->global->slots[2 * i] == addresses[i] && addresses[i]->number == i * SPACING &&
             vm->global->slots[2 * i + 1]->number == i * SPACING + 1;
  return count;
}

static void test_pinned_objects_stay_through_every_kind_of_collection(void) {
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    brg_ref pinned[PINNED] = {0}, addresses[PINNED];
    struct brg_pin *pins[PINNED] = {0};
    struct vm vm = {.binding.pinning_roots = visit_odd_pins, .test = pinned};
    vm_start(&vm, plan, "heap-max=12M");
    vm.global = vm_new(&vm.main, (size_t)2 * PINNED, 0);
    brg_collect(vm.main.mutator);
    for (size_t i = 0; i < (size_t)PINNED * SPACING; i++) {
      brg_ref object = vm_new(&vm.main, 2, i);
      size_t index = i / SPACING, within = i % SPACING;
      if (within < 2)
        brg_store(vm.main.mutator, vm.global, &vm.global->slots[2 * index + within], object);
      if (within > 0) continue;
      addresses[index] = pinned[index] = object;
      if (index % 2 == 0) pins[index] = brg_pin(vm.main.mutator, object);
    }
    vm_provoke_collection(&vm.main);
    CU_ASSERT_EQUAL(count_in_place(&vm, addresses), PINNED);
    brg_collect(vm.main.mutator);
    CU_ASSERT_EQUAL(count_in_place(&vm, addresses), PINNED);
    vm_grow(&vm.main, &vm.main.roots[0], SIZE_MAX, 64 * KIB); /* ends by defragmenting */
    CU_ASSERT_EQUAL(count_in_place(&vm, addresses), PINNED);
    CU_ASSERT(brg_heap_stats(vm.heap).moved_bytes > 0);
    vm.global = vm.main.roots[0] = NULL;
    for (size_t i = 0; i < PINNED; i++) brg_unpin(vm.main.mutator, pins[i]);
    brg_collect(vm.main.mutator);
    CU_ASSERT_EQUAL(brg_heap_stats(vm.heap).live_objects, PINNED / 2);
    vm_stop(&vm);
  }
}

static void test_handles_and_ranges_follow_moves_and_immortals_never_die(void) {
  enum { COUNT = 5000 };
  static brg_ref range[COUNT];
  static brg_slot *handles[COUNT];
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct vm vm = {.pool = pool_with(&eager_policy, 2)};
    vm_start(&vm, plan, "move-everything=on,verify=on");
    struct brg_mutator *mutator = vm.main.mutator;
    brg_ref immortal = brg_alloc_immortal(mutator, BRG_SCANNED, NODE_BYTES);
    *immortal = (struct brg_object){2, 1};
    immortal->slots[0] = vm_new(&vm.main, 1, 1);
    for (size_t i = 0; i < COUNT; i++) {
      range[i] = vm_new(&vm.main, 0, i);
      handles[i] = brg_handle_create(mutator, vm_new(&vm.main, 0, i));
    }
    struct brg_root_range *added = brg_roots_add(mutator, range, COUNT, &brg_plain_slots);
    for (size_t i = 1; i < COUNT; i += 2) brg_handle_destroy(mutator, handles[i]);
    brg_ref before[] = {range[0], *handles[0]};
    brg_collect(mutator);
    size_t intact = 0;
    for (size_t i = 0; i < COUNT; i++)
      intact += range[i]->number == i && (i % 2 || (*handles[i])->number == i);
    CU_ASSERT(intact == COUNT && range[0] != before[0] && *handles[0] != before[1]);
    brg_roots_remove(mutator, added);
    brg_collect(mutator);
    CU_ASSERT(brg_heap_stats(vm.heap).live_objects == 2 + COUNT / 2 && vm_length(immortal) == 2);
    vm_stop(&vm);
    brg_pool_destroy(vm.pool);
  }
}

static void test_ambiguous_words_revive_no_dead_object(void) {
  uint64_t seed = brg_test_seed();
  size_t dead = scaled(50000), count = dead + scaled(1000000);
  uintptr_t *words = calloc(count, sizeof *words);
  for (struct plan plan = {0}; words && next_plan(&plan, COLLECTS);) {
    struct vm vm = {0};
    vm_start(&vm, plan, "heap-max=16M,heap-min=16M,verify=on");
    for (size_t i = 0; i < dead; i++) {
      vm_grow(&vm.main, &vm.global, 1, NODE_BYTES);
      brg_ref doomed = vm_new(&vm.main, 2, 0);
      doomed->count = SIZE_MAX / 16; /* a scan of it would crash */
      words[i] = (uintptr_t)doomed + i % NODE_BYTES;
    }
    brg_collect(vm.main.mutator);
    struct brg_range addresses = brg_heap_addresses(vm.heap);
    for (size_t i = dead; i < count; i++)
      words[i] =
          i % 2 ? brg_test_random(&seed, UINT64_MAX)
                : addresses.from + brg_test_random(&seed, (addresses.to - addresses.from) >> i % 8);
    brg_roots_add(vm.main.mutator, words, count, &brg_ambiguous_words);
    for (int round = 0; round < 2; round++) brg_collect(vm.main.mutator);
    CU_ASSERT(brg_heap_stats(vm.heap).live_objects == dead && vm_length(vm.global) == dead);
    vm_stop(&vm);
  }
  free(words);
}

static void test_any_byte_of_an_object_holds_it_in_place_and_no_other(void) {
  enum { SIZES = 3, PLACES = 3, COUNT = SIZES * PLACES };
  static const size_t sizes[SIZES] = {16, 8 * KIB, 8 * MIB};
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    uintptr_t words[COUNT] = {0};
    brg_ref objects[COUNT];
    struct vm vm = {0};
    vm_start(&vm, plan, "move-everything=on");
    brg_roots_add(vm.main.mutator, words, COUNT, &brg_ambiguous_words);
    for (size_t i = 0; i < COUNT; i++) {
      size_t bytes = sizes[i / PLACES];
      objects[i] = brg_alloc(vm.main.mutator, bytes);
      objects[i]->number = i + 1;
      words[i] = (uintptr_t)objects[i] + (bytes - 1) * (i % PLACES) / (PLACES - 1);
      brg_alloc(vm.main.mutator, bytes); /* a neighbour, which must die */
    }
    for (int round = 0; round < 2; round++) brg_collect(vm.main.mutator);
    for (size_t i = 0; i < COUNT; i++) CU_ASSERT_EQUAL(objects[i]->number, i + 1);
    CU_ASSERT_EQUAL(brg_heap_stats(vm.heap).live_objects, COUNT);
    vm_stop(&vm);
  }
}

/* ---- Stacks. With move-everything, an object that is missed or not pinned is poisoned. ---- */

struct scene {
  struct vm vm;
  atomic_uint ready, collected;
};

static void wait_for_collection(void *argument) {
  struct scene *scene = argument;
  scene->ready++;
  await_at_least(&scene->collected, 1);
}

static void *hold_in_locals(void *argument) {
  struct scene *scene = argument;
  struct vm_thread thread;
  vm_attach(&scene->vm, &thread);
  brg_ref first = vm_new(&thread, 0, 1), second = vm_new(&thread, 0, 2);
  unsigned way = scene->ready;
  if (way == 0) {
    brg_blocking_call(thread.mutator, wait_for_collection, scene);
  } else if (way == 1) {
    brg_blocking_begin(thread.mutator);
    wait_for_collection(scene);
    brg_blocking_end(thread.mutator);
  } else {
    for (scene->ready++; !scene->collected; usleep(50)) brg_poll(thread.mutator);
  }
  return first->number == 1 && second->number == 2 ? scene : NULL;
}

static void test_locals_are_roots_however_a_thread_stops(void) {
  enum { WAYS = 3 };
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct scene scene = {{.binding.allows = BRG_CONSERVATIVE_STACKS}};
    vm_start(&scene.vm, plan, "move-everything=on");
    brg_ref own = vm_new(&scene.vm.main, 1, 3);
    own->slots[0] = vm_new(&scene.vm.main, 0, 4);
    vm_grow(&scene.vm.main, &scene.vm.global, 1000, NODE_BYTES);
    pthread_t threads[WAYS];
    for (unsigned way = 0; way < WAYS; way++) {
      threads[way] = start_thread(hold_in_locals, &scene);
      await_at_least(&scene.ready, way + 1);
    }
    brg_collect(scene.vm.main.mutator);
    scene.collected = 1;
    for (size_t i = 0; i < WAYS; i++) CU_ASSERT_PTR_NOT_NULL(vm_join(&scene.vm, threads[i]));
    CU_ASSERT(own->number == 3 && own->slots[0]->number == 4);
    CU_ASSERT(brg_heap_stats(scene.vm.heap).moved_bytes >= (size_t)900 * NODE_BYTES);
    vm_stop(&scene.vm);
  }
}

enum { COROUTINES = 100, STACK_BYTES = (SANITIZED ? 64 : 16) << 10 };

static struct {
  struct vm vm;
  ucontext_t main, contexts[COROUTINES];
  size_t current, intact;
} coroutines;

static void coroutine(void) {
  struct brg_mutator *mutator = coroutines.vm.main.mutator;
  size_t index = coroutines.current;
  brg_ref object = vm_new(&coroutines.vm.main, 0, index);
  if (index == COROUTINES - 1) brg_collect(mutator);
  brg_stack_switch(mutator, NULL);
  swapcontext(&coroutines.contexts[index], &coroutines.main);
  coroutines.intact += object->number == index;
  brg_stack_switch(mutator, NULL);
}

static void resume_each(struct brg_stack *const *stacks) {
  for (coroutines.current = 0; coroutines.current < COROUTINES; coroutines.current++) {
    brg_stack_switch(coroutines.vm.main.mutator, stacks[coroutines.current]);
    swapcontext(&coroutines.main, &coroutines.contexts[coroutines.current]);
  }
}

static struct brg_stack *prepare_coroutine(ucontext_t *context, char *low) {
  CU_ASSERT(mprotect(low, STACK_BYTES, PROT_READ | PROT_WRITE) == 0 && getcontext(context) == 0);
  context->uc_stack = (stack_t){.ss_sp = low, .ss_size = STACK_BYTES};
  context->uc_link = &coroutines.main;
  makecontext(context, coroutine, 0);
  /* With the guard below it, as a runtime would describe the mapping. */
  return brg_stack_add(coroutines.vm.main.mutator, low - STACK_BYTES, (size_t)2 * STACK_BYTES);
}

static void test_coroutine_stacks_are_roots_and_their_guards_are_never_read(void) {
  size_t bytes = (size_t)(2 * COROUTINES + 1) * STACK_BYTES;
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    char *memory = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    coroutines.vm = (struct vm){.binding.allows = BRG_CONSERVATIVE_STACKS};
    coroutines.intact = 0;
    vm_start(&coroutines.vm, plan, "move-everything=on");
    brg_ref own = vm_new(&coroutines.vm.main, 0, 1234);
    struct brg_stack *stacks[COROUTINES];
    for (size_t i = 0; i < COROUTINES; i++)
      stacks[i] = prepare_coroutine(&coroutines.contexts[i], memory + (2 * i + 1) * STACK_BYTES);
    resume_each(stacks);
    brg_collect(coroutines.vm.main.mutator);
    resume_each(stacks);
    for (size_t i = 0; i < COROUTINES; i++) brg_stack_remove(coroutines.vm.main.mutator, stacks[i]);
    munmap(memory, bytes);
    brg_collect(coroutines.vm.main.mutator);
    CU_ASSERT(coroutines.intact == COROUTINES && own->number == 1234);
    vm_stop(&coroutines.vm);
  }
}

static bool add_a_stack(struct plan plan) {
  static char memory[KIB];
  struct vm vm = {0};
  vm_start(&vm, plan, "workers=1");
  return !brg_stack_add(vm.main.mutator, memory, sizeof memory);
}

static void test_a_stack_that_would_never_be_read_is_refused(void) {
  struct child child = run_child(add_a_stack, (struct plan){"auto"});
  CU_ASSERT(child.status == 0 && strstr(child.errors, "BRG_CONSERVATIVE_STACKS"));
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(test_pinned_objects_stay_through_every_kind_of_collection),
      BRG_TEST(test_handles_and_ranges_follow_moves_and_immortals_never_die),
      BRG_TEST(test_ambiguous_words_revive_no_dead_object),
      BRG_TEST(test_any_byte_of_an_object_holds_it_in_place_and_no_other),
      BRG_TEST(test_locals_are_roots_however_a_thread_stops),
      BRG_TEST(test_coroutine_stacks_are_roots_and_their_guards_are_never_read),
      BRG_TEST(test_a_stack_that_would_never_be_read_is_refused),
      {0},
  };
  return brg_test_main(argc, argv, tests);
}
