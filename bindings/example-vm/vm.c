/* The life of a VM and of its threads. */
#include "vm.h"

#include <stdlib.h>
#include <string.h>

#include "interpreter.h"
#include "modules.h"
#include "objects.h"
#include "primitives.h"
#include "tasks.h"

static void report(struct vm_error *error, const char *message) {
  snprintf(error->message, sizeof error->message, "%s", message);
}

/* Arguments that look like integers become integers. */
static void set_up_globals(struct thread *t, const void *data) {
  t->vm->empty_map = build(t, EMPTY_MAP, 0);
  size_t count = 0;
  for (char *const *argument = data; argument && *argument; argument++, count++) {
    char *end;
    long number = strtol(*argument, &end, 10);
    bool is_number = end > *argument && !*end && number >= MIN_INTEGER && number <= MAX_INTEGER;
    push(t, is_number ? from_integer(number) : new_string(t, *argument, strlen(*argument)));
  }
  t->vm->arguments = build_list(t, count);
  define_primitives(t);
}

static bool set_up(struct vm *vm, const struct vm_spec *spec, struct vm_error *error) {
  for (struct thread *t = vm->threads; t < vm->threads + vm->thread_count; t++) {
    *t = (struct thread){vm, .ready.lock = PTHREAD_MUTEX_INITIALIZER};
    t->top = t->stack = malloc(STACK_VALUES * sizeof(value));
    if (!t->stack) return report(error, "out of memory"), false;
  }
  struct brg_error refusal;
  struct thread *t = &vm->threads[0];
  struct brg_heap_spec heap = {.binding = &vm_binding, .vm = vm, .options = spec->options};
  if (!(vm->heap = brg_heap_create(&heap, &refusal)) ||
      !symbols_join_collections(vm->heap, &vm->symbols, &refusal) ||
      !(t->mutator = brg_attach(vm->heap, t, &refusal)))
    return report(error, refusal.message), false;
  if (!attempt(t, set_up_globals, spec->arguments)) return *error = vm->error, false;
  return true;
}

struct vm *vm_create(const struct vm_spec *spec, struct vm_error *error) {
  if (spec->threads > MAX_THREADS) return report(error, "there can be at most 64 threads"), NULL;
  struct vm *vm = aligned_alloc(_Alignof(struct vm), sizeof *vm);
  if (!vm) return report(error, "out of memory"), NULL;
  *vm = (struct vm){.out = spec->out ? spec->out : stdout,
                    .symbols.lock = PTHREAD_MUTEX_INITIALIZER,
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .work = PTHREAD_COND_INITIALIZER,
                    .thread_count = spec->threads ? spec->threads : 1};
  if (set_up(vm, spec, error)) return vm;
  vm_destroy(vm);
  return NULL;
}

void vm_destroy(struct vm *vm) {
  if (vm->heap) brg_heap_destroy(vm->heap);
  for (unsigned i = 0; i < vm->thread_count; i++) {
    free(vm->threads[i].stack);
    free(vm->threads[i].scratch);
  }
  free(vm->symbols.entries);
  free(vm);
}

/* ---- A run ---- */

static void work(struct thread *t, const void *unused) {
  (void)unused;
  run_tasks(t);
}

/* After an error, tasks may be left in the queue. They must go before their root does. */
static void forget_tasks(struct thread *t) {
  clear_registers(t);
  pthread_mutex_lock(&t->ready.lock);
  t->ready.newest = t->ready.oldest = NIL;
  t->ready.filled = false;
  pthread_mutex_unlock(&t->ready.lock);
}

static void *run_other_thread(void *data) {
  struct thread *t = data;
  struct brg_error refusal;
  t->mutator = brg_attach(t->vm->heap, t, &refusal);
  if (!t->mutator) return stop_run(t->vm, refusal.message), NULL;
  attempt(t, work, NULL);
  forget_tasks(t);
  brg_detach(t->mutator);
  return NULL;
}

static void join_thread(void *thread) { pthread_join(((struct thread *)thread)->id, NULL); }

struct script {
  const char *path, *text;
  brg_slot *task; /* a handle: a root that needs no callback */
};

static void run_script(struct thread *t, const void *data) {
  const struct script *script = data;
  if (!script->task) fail(t, "out of memory");
  if (!script->text) note_loading(t, script->path);
  push(t, load_module(t, script->path, script->text, script->text ? strlen(script->text) : 0));
  *script->task = to_object(fork_task(t));
  run_tasks(t);
  check_for_deadlock(t, from_object(*script->task)); /* an earlier error takes precedence */
}

/* Tasks that wait for each other are garbage, unless the script joins one: only a count remains. */
static void check_for_forgotten_deadlock(struct vm *vm, const char *path) {
  long waiting = 0;
  for (struct thread *t = vm->threads; t < vm->threads + vm->thread_count; t++) {
    waiting += t->suspended;
    t->suspended = 0;
  }
  if (waiting > 0 && !vm->error.message[0])
    snprintf(vm->error.message, sizeof vm->error.message,
             "%s: deadlock: a task that was never joined is still waiting", path);
}

bool vm_run(struct vm *vm, const char *path, const char *text, struct vm_error *error) {
  struct thread *self = &vm->threads[0], *next = self + 1;
  vm->error.message[0] = '\0';
  vm->stopping = false;
  for (; next < self + vm->thread_count; next++) {
    if (pthread_create(&next->id, NULL, run_other_thread, next) == 0) continue;
    stop_run(vm, "cannot start a thread");
    break;
  }
  struct script script = {path, text, brg_handle_create(self->mutator, NULL)};
  attempt(self, run_script, &script);
  brg_handle_destroy(self->mutator, script.task);
  forget_tasks(self);
  /* The others may need a collection before they end, and it must not wait for this thread. */
  while (--next > self) brg_blocking_call(self->mutator, join_thread, next);
  check_for_forgotten_deadlock(vm, path);
  *error = vm->error;
  return !error->message[0];
}
