/* Errors leave by longjmp, and end the run on every thread. */
#include <stdarg.h>

#include "interpreter.h"
#include "objects.h"

void stop_run(struct vm *vm, const char *error) {
  pthread_mutex_lock(&vm->lock);
  if (error && !vm->error.message[0])
    snprintf(vm->error.message, sizeof vm->error.message, "%s", error);
  vm->stopping = true;
  pthread_cond_broadcast(&vm->work);
  pthread_mutex_unlock(&vm->lock);
}

bool attempt(struct thread *t, void (*body)(struct thread *t, const void *data), const void *data) {
  jmp_buf handler, *const outer = t->on_error;
  const struct brg_ramp ramp = brg_ramp_current(t->mutator);
  t->on_error = &handler;
  if (setjmp(handler) == 0) {
    body(t, data);
    t->on_error = outer;
    return true;
  }
  brg_ramp_unwind(t->mutator, ramp); /* what a failed import allocated is garbage after all */
  t->on_error = outer;
  t->compiling = NULL;
  return false;
}

void fail_at(struct thread *t, struct position at, const char *cause) {
  struct vm_error error;
  if (at.file) snprintf(error.message, sizeof error.message, "%s:%u: %s", at.file, at.line, cause);
  stop_run(t->vm, at.file ? error.message : cause);
  longjmp(*t->on_error, 1);
}

void fail(struct thread *t, const char *format, ...) {
  struct vm_error cause;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(cause.message, sizeof cause.message, format, arguments);
  va_end(arguments);
  fail_at(t, t->compiling ? *t->compiling : position_in(t->code, t->pc), cause.message);
}

void fail_arity(struct thread *t, const char *function, size_t arity, size_t count) {
  fail(t, "%s takes %zu argument%s, not %zu", function, arity, arity == 1 ? "" : "s", count);
}

value expect(struct thread *t, value v, enum type type) {
  if (!is_a(v, type)) fail(t, "expected %s, not %s", type_name(type), describe(v));
  return v;
}

intptr_t expect_integer(struct thread *t, value v) {
  if (!is_integer(v)) fail(t, "expected an integer, not %s", describe(v));
  return to_integer(v);
}
