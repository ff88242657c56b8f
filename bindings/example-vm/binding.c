/* All that the collector knows about this VM: where the references are, and what is running. */
#include "interpreter.h"

/* A tagged slot. Integers and constants are not reported, since one may look like an address. */
static inline void visit_value(struct brg_visitor *visitor, value *slot) {
  brg_ref object = object_or_null(load(slot));
  brg_ref moved = brg_visit_ref(visitor, slot, object);
  /* Pairs with load, in another worker that scans the same object. */
  if (moved != object) __atomic_store_n(&slot->bits, (uintptr_t)moved, __ATOMIC_RELEASE);
}

static inline void visit_values(void *first, size_t count, struct brg_visitor *visitor) {
  for (size_t i = 0; i < count; i++) visit_value(visitor, (value *)first + i);
}

static void visit_weak_entries(void *first, size_t count, struct brg_visitor *visitor) {
  for (size_t i = 0; i < count; i++)
    brg_visit_ephemeron(visitor, &((struct weak_entry *)first)[i].ephemeron);
}

/* Described as elements, long arrays are shared among workers and remembered in parts. */
static const struct brg_element values = {sizeof(value), visit_values};
static const struct brg_element weak_entries = {sizeof(struct weak_entry), visit_weak_entries};

/* Leaves never get here. */
static void scan(brg_ref object, struct brg_visitor *visitor) {
  if (BRG_UNLIKELY(object->type == WEAK_TABLE))
    brg_visit_elements(visitor, object->fields, object->count, &weak_entries);
  else
    brg_visit_elements(visitor, object->fields, object->count, &values);
}

#define BRG_SCAN scan
#define BRG_TRACE_LOOP trace_loop
#include <brigade/trace_loop.h>

/* The global variables are missing here: the bucket in symbols.c traces them. */
static void global_roots(void *data, struct brg_visitor *visitor) {
  struct vm *vm = data;
  visit_value(visitor, &vm->empty_map);
  visit_value(visitor, &vm->arguments);
}

static void thread_roots(void *data, struct brg_visitor *visitor) {
  struct thread *t = data;
  visit_value(visitor, &t->task);
  visit_value(visitor, &t->code);
  visit_value(visitor, &t->scope);
  visit_value(visitor, &t->frame);
  visit_value(visitor, &t->ready.newest);
  visit_value(visitor, &t->ready.oldest);
  brg_visit_elements(visitor, t->stack, (size_t)(t->top - t->stack), &values);
}

static bool add_frame(struct brg_frames *frames, value code, size_t pc) {
  struct position at = position_in(code, pc);
  return at.file && brg_add_frame(frames, text_of(get(code, CODE_NAME)), at.file, at.line);
}

/* So that the profiler blames lines of the script, and not of the interpreter. */
static void call_stack(void *data, struct brg_frames *frames) {
  const struct thread *t = data;
  if (t->compiling) brg_add_frame(frames, "compile", t->compiling->file, t->compiling->line);
  bool more = add_frame(frames, t->code, t->pc);
  for (value frame = t->frame; more && !is_nil(frame); frame = get(frame, FRAME_CALLER))
    more = add_frame(frames, get(frame, FRAME_CODE), (size_t)to_integer(get(frame, FRAME_PC)));
}

const struct brg_binding vm_binding = {
    .allows = BRG_MOVING | BRG_BARRIER,
    .scan = scan,
    .trace_loop = trace_loop,
    .global_roots = global_roots,
    .thread_roots = thread_roots,
    .call_stack = call_stack,
};
