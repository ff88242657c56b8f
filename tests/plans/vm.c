#include "tests/plans/vm.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void give_up(const char *reason) {
  fprintf(stderr, "the test cannot go on: %s\n", reason);
  abort();
}

/* As the manual says, so that the tests do not take the library's word for it. */
static unsigned needs_of(const struct brg_plan *plan) {
  static const struct plan demanding[] = {
      {"sticky-mark-sweep", BRG_BARRIER},
      {"concurrent-mark-sweep", BRG_BARRIER},
      {"gen-immix", BRG_BARRIER | BRG_MOVING},
      {"gen-copy", BRG_BARRIER | BRG_MOVING},
      {"semispace", BRG_MOVING},
  };
  for (size_t i = 0; i < sizeof demanding / sizeof *demanding; i++)
    if (strcmp(demanding[i].name, plan->name) == 0) return demanding[i].needs;
  return 0;
}

static unsigned traits_of(const struct brg_plan *plan) {
  return (plan->never_collects ? 0 : COLLECTS) | (plan->nursery ? HAS_NURSERY : 0) |
         (plan->evacuate == brg_evacuate_everything ? ALWAYS_MOVES : 0) |
         (needs_of(plan) & BRG_MOVING ? 0 : MAY_STAY) | (plan->evacuate ? DEFRAGMENTS : 0) |
         (plan->concurrent ? MARKS_CONCURRENTLY : 0);
}

bool next_plan(struct plan *plan, unsigned traits) {
  for (const struct brg_plan *found; (found = brg_plan_at(plan->next++));) {
    if (traits & ~traits_of(found)) continue;
    *plan = (struct plan){found->name, needs_of(found), traits_of(found), plan->next};
    printf("%s ", plan->name);
    return true;
  }
  return false;
}

#define WEAK_NUMBER UINT64_MAX

void vm_scan(brg_ref object, struct brg_visitor *visitor) {
  if (object->number == WEAK_NUMBER)
    brg_visit_elements(visitor, object->slots, object->count, &brg_ephemerons);
  else
    brg_visit_array(visitor, object->slots, object->count);
}

#define BRG_SCAN vm_scan
#define BRG_TRACE_LOOP trace_loop
#include <brigade/trace_loop.h>

static void global_roots(void *vm, struct brg_visitor *visitor) {
  brg_visit(visitor, &((struct vm *)vm)->global);
}

static void thread_roots(void *argument, struct brg_visitor *visitor) {
  struct vm_thread *thread = argument;
  brg_visit_array(visitor, thread->roots, sizeof thread->roots / sizeof(brg_ref));
}

void vm_start(struct vm *vm, struct plan plan, const char *options, ...) {
  char text[256];
  int length = snprintf(text, sizeof text, "plan=%s,", plan.name);
  va_list arguments;
  va_start(arguments, options);
  vsnprintf(text + length, sizeof text - (size_t)length, options, arguments);
  va_end(arguments);
  struct brg_binding binding = vm->binding;
  binding.allows |= (BRG_MOVING | BRG_BARRIER) & ~vm->forbids;
  binding.global_roots = global_roots;
  binding.thread_roots = thread_roots;
  if (!binding.scan) {
    binding.scan = vm_scan;
    binding.trace_loop = trace_loop;
  }
  struct brg_error error;
  vm->heap = brg_heap_create(&(struct brg_heap_spec){.binding = &binding,
                                                     .vm = vm,
                                                     .defaults = EMULATED ? "heap-max=512M" : NULL,
                                                     .options = text,
                                                     .plan = vm->own_plan,
                                                     .pool = vm->pool},
                             &error);
  if (!vm->heap) give_up(error.message);
  vm_attach(vm, &vm->main);
}

void vm_stop(struct vm *vm) { brg_heap_destroy(vm->heap); }

void vm_attach(struct vm *vm, struct vm_thread *thread) {
  struct brg_error error;
  *thread = (struct vm_thread){0};
  thread->mutator = brg_attach(vm->heap, thread, &error);
  if (!thread->mutator) give_up(error.message);
}

brg_ref vm_new(struct vm_thread *thread, size_t count, uint64_t number) {
  brg_ref object = brg_alloc(thread->mutator, sizeof *object + count * sizeof(brg_ref));
  if (!object) give_up("the heap is full");
  *object = (struct brg_object){number, count};
  return object;
}

brg_ref vm_new_weak(struct vm_thread *thread, size_t count) {
  brg_ref table =
      vm_new(thread, count * sizeof(struct brg_ephemeron) / sizeof(brg_ref), WEAK_NUMBER);
  table->count = count;
  return table;
}

void vm_provoke_collection(struct vm_thread *thread) {
  struct brg_heap *heap = brg_mutator_heap(thread->mutator);
  for (uint64_t before = brg_heap_stats(heap).collections;
       brg_heap_stats(heap).collections == before;)
    if (!vm_churn(thread, 32 * KIB, KIB)) give_up("the heap is full");
}

size_t vm_grow(struct vm_thread *thread, brg_ref *list, size_t count, size_t bytes) {
  for (size_t added = 0; added < count; added++) {
    brg_ref node = brg_alloc(thread->mutator, bytes);
    if (!node) return added;
    *node = (struct brg_object){*list ? (*list)->number + 1 : 1, 1};
    node->slots[0] = *list;
    for (size_t page = 4 * KIB; page < bytes; page += 4 * KIB) ((char *)node)[page] = 1;
    *list = node;
  }
  return count;
}

size_t vm_length(brg_ref list) {
  size_t length = list ? list->number : 0, left = length;
  for (; list && list->number == left; list = list->slots[0]) left--;
  return list || left ? 0 : length;
}

bool vm_churn(struct vm_thread *thread, size_t total, size_t bytes) {
  for (size_t done = 0; done < total; done += bytes) {
    brg_ref object = brg_alloc(thread->mutator, bytes);
    if (!object) return false;
    memset(object->slots, 0xdb, bytes - sizeof *object);
  }
  return true;
}

void vm_plant(struct vm_thread *thread, brg_ref *root, unsigned depth) {
  /* Meanwhile the root holds an array of all the nodes, laid out as a binary heap. */
  size_t end = (size_t)1 << depth;
  *root = vm_new(thread, end, 0);
  for (size_t i = end - 1; i > 0; i--) {
    brg_ref node = vm_new(thread, 2, i);
    if (2 * i < end) memcpy(node->slots, &(*root)->slots[2 * i], 2 * sizeof(brg_ref));
    brg_store(thread->mutator, *root, &(*root)->slots[i], node);
  }
  *root = (*root)->slots[1];
}

static size_t count_from(brg_ref node, uint64_t number) {
  if (!node || node->number != number) return 0;
  return 1 + count_from(node->slots[0], 2 * number) + count_from(node->slots[1], 2 * number + 1);
}

size_t vm_tree_size(brg_ref tree) { return count_from(tree, 1); }

pthread_t start_thread(void *(*body)(void *), void *argument) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, body, argument) != 0) give_up("no thread can be started");
  return thread;
}

void *vm_join(struct vm *vm, pthread_t thread) {
  void *result = NULL;
  brg_blocking_begin(vm->main.mutator);
  pthread_join(thread, &result);
  brg_blocking_end(vm->main.mutator);
  return result;
}

void await_at_least(const atomic_uint *counter, unsigned value) {
  while (*counter < value) usleep(50);
}

static unsigned wake_one(struct brg_policy_call *call, const struct brg_load *load) {
  (void)call;
  return load->backlog > load->searching + load->called;
}

static uint64_t spin_briefly(struct brg_policy_call *call, const struct brg_load *load) {
  (void)call, (void)load;
  return 20000;
}

const struct brg_policy eager_policy = {
    .abi = BRG_ABI, .name = "eager", .wake_count = wake_one, .spin_ns = spin_briefly};

struct brg_pool *pool_with(const struct brg_policy *policy, unsigned workers) {
  struct brg_error error;
  struct brg_pool *pool = brg_pool_create(
      &(struct brg_pool_spec){.workers = workers, .cpus = workers, .policy = policy}, &error);
  if (!pool) give_up(error.message);
  brg_pool_start(pool);
  return pool;
}

struct child run_child(bool (*body)(struct plan plan), struct plan plan) {
  FILE *errors = tmpfile();
  pid_t process = errors ? fork() : -1;
  if (process < 0) give_up("no process can be started");
  if (process == 0) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    dup2(fileno(errors), STDERR_FILENO);
    _exit(!body(plan));
  }
  struct child child = {0};
  if (waitpid(process, &child.status, 0) < 0 ||
      pread(fileno(errors), child.errors, sizeof child.errors - 1, 0) < 0)
    give_up("the child's result is lost");
  fclose(errors);
  return child;
}
