/* The VM, its threads, and how C code holds on to values.
 *
 * Three rules keep the collector happy on every plan:
 *   1. A function marked "safepoint" may move every object. Across one, a value must be on the
 *      thread's stack or in one of its registers. Such a function takes its values as `value *`,
 *      which point there.
 *   2. Plain stores may fill in a new object until the next safepoint. After that, use `set`.
 *   3. No thread reaches a safepoint while it holds a lock. So whoever waits for a lock never keeps
 *      a collection waiting for long, and nothing moves meanwhile. */
#pragma once

#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdio.h>

#include "symbols.h"
#include "value.h"

enum { MAX_THREADS = 64, STACK_VALUES = 1 << 21, MAX_CALL_DEPTH = 1000000 };

/* The tasks that a thread has made ready, linked through their own fields. */
struct task_queue {
  pthread_mutex_t lock;
  value newest, oldest; /* roots, under the lock */
  atomic_bool filled;   /* for threads that are blocked, and so may not look at roots */
};

struct thread {
  struct vm *vm;
  struct brg_mutator *mutator;
  /* The registers. `frame` is the rest of the task's call stack, which lives in the heap. */
  value task, code, scope, frame;
  size_t pc;
  value *stack, *top;               /* the running function's operands, then C code's values */
  const struct position *compiling; /* if set, it is where errors are, and not at `pc` */
  struct task_queue ready;
  long suspended; /* tasks that it has suspended, less those that it has resumed */
  char *scratch;  /* from malloc */
  jmp_buf *on_error;
  pthread_t id;
} __attribute__((aligned(64)));

struct position {
  const char *file;
  unsigned line;
};

struct vm_error {
  char message[1024]; /* for a script's: "file:line: cause" */
};

struct vm {
  struct brg_heap *heap;
  FILE *out;
  struct symbol_table symbols;
  value empty_map, arguments; /* roots */

  pthread_mutex_t lock; /* for `error`, and for sleeping on `work` */
  pthread_cond_t work;
  atomic_uint sleepers;
  atomic_bool stopping;
  struct vm_error error; /* the first of this run */

  unsigned thread_count;
  struct thread threads[MAX_THREADS]; /* the first is the creator's */
};

/* ---- vm.c: for the program that embeds the VM. One thread makes all of these calls. ---- */

struct vm_spec {
  const char *options; /* the heap's */
  unsigned threads;    /* 0 means 1 */
  FILE *out;           /* NULL means stdout */
  char **arguments;    /* for the script; optional, and ends with NULL */
};

struct vm *vm_create(const struct vm_spec *spec, struct vm_error *error);
void vm_destroy(struct vm *vm);

/* Runs a script, and every task that it forks. If `text` is NULL, it is read from `path`. */
bool vm_run(struct vm *vm, const char *path, const char *text, struct vm_error *error);

/* ---- errors.c ---- */

/* Calls `body`. If that fails, this stops the run, leaves the cause in vm->error and is false. */
bool attempt(struct thread *t, void (*body)(struct thread *t, const void *data), const void *data);
_Noreturn __attribute__((format(printf, 2, 3))) void fail(struct thread *t, const char *format,
                                                          ...);
_Noreturn void fail_at(struct thread *t, struct position at, const char *cause);
_Noreturn void fail_arity(struct thread *t, const char *function, size_t arity, size_t count);
void stop_run(struct vm *vm, const char *error); /* `error` may be NULL */

value expect(struct thread *t, value v, enum type type);
intptr_t expect_integer(struct thread *t, value v);

/* ---- binding.c ---- */

extern const struct brg_binding vm_binding;

/* ---- The stack ---- */

/* Returns the value's place, where the collector keeps it up to date. */
static inline value *push(struct thread *t, value v) {
  if (BRG_UNLIKELY(t->top == t->stack + STACK_VALUES)) fail(t, "the function is too large");
  *t->top = v;
  return t->top++;
}

static inline value pop(struct thread *t) { return *--t->top; }

/* ---- Allocation. All are safepoints, and a full heap is an error of the script's. ---- */

static inline brg_ref allocate(struct thread *t, enum type type, size_t count, size_t bytes) {
  enum brg_kind kind = type == STRING || type == LOCK ? BRG_LEAF : BRG_SCANNED;
  if (count > UINT32_MAX) fail(t, "an object of %zu elements is too large", count);
  brg_ref object = brg_alloc_kind(t->mutator, kind, sizeof *object + bytes);
  if (!object) fail(t, "out of memory");
  object->type = type;
  object->count = (uint32_t)count;
  return object;
}

static inline brg_ref new_object(struct thread *t, enum type type, size_t fields) {
  return allocate(t, type, fields, fields * sizeof(value));
}

/* Pops an object's fields, of which the last is on top. */
static inline value build(struct thread *t, enum type type, size_t fields) {
  brg_ref object = new_object(t, type, fields);
  while (fields-- > 0) object->fields[fields] = pop(t);
  return from_object(object);
}

/* ---- Stores, with the write barrier ---- */

static inline void set(struct thread *t, value object, size_t field, value v) {
  value *slot = &to_object(object)->fields[field];
  brg_write_barrier(t->mutator, to_object(object), slot, object_or_null(load(slot)));
  __atomic_store_n(&slot->bits, v.bits, __ATOMIC_RELEASE); /* pairs with load */
}

/* For a field that only ever holds an object or nil, which makes it a plain slot. */
static inline bool compare_and_set(struct thread *t, value object, size_t field, value old,
                                   value v) {
  brg_ref holder = to_object(object), expected = to_object(old);
  return brg_compare_and_swap(t->mutator, holder, (brg_slot *)&holder->fields[field], &expected,
                              to_object(v));
}
