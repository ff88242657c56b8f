#include "interpreter.h"

#include "modules.h"
#include "objects.h"
#include "primitives.h"
#include "tasks.h"

struct position position_in(value code, size_t pc) {
  if (is_nil(code)) return (struct position){0};
  size_t instruction = pc > CODE_INSTRUCTIONS ? pc - INSTRUCTION_VALUES : pc;
  return (struct position){text_of(get(code, CODE_FILE)),
                           (unsigned)(to_integer(get(code, instruction)) >> OP_BITS)};
}

void clear_registers(struct thread *t) {
  t->task = t->code = t->scope = t->frame = NIL;
  t->top = t->stack;
}

/* Saves the registers, and the operands below `end`, in a new frame. Safepoint. */
static void save_frame(struct thread *t, const value *end) {
  intptr_t depth = is_nil(t->frame) ? 1 : to_integer(get(t->frame, FRAME_DEPTH)) + 1;
  if (depth > MAX_CALL_DEPTH) fail(t, "calls are nested more than %d deep", MAX_CALL_DEPTH);
  size_t operands = (size_t)(end - t->stack);
  brg_ref frame = new_object(t, FRAME, FRAME_OPERANDS + operands);
  frame->fields[FRAME_CALLER] = t->frame;
  frame->fields[FRAME_CODE] = t->code;
  frame->fields[FRAME_PC] = from_integer((intptr_t)t->pc);
  frame->fields[FRAME_SCOPE] = t->scope;
  frame->fields[FRAME_DEPTH] = from_integer(depth);
  for (size_t i = 0; i < operands; i++) frame->fields[FRAME_OPERANDS + i] = t->stack[i];
  t->frame = from_object(frame);
}

static void restore_frame(struct thread *t, value frame) {
  t->frame = get(frame, FRAME_CALLER);
  t->code = get(frame, FRAME_CODE);
  t->pc = (size_t)to_integer(get(frame, FRAME_PC));
  t->scope = get(frame, FRAME_SCOPE);
  t->top = t->stack;
  for (size_t i = FRAME_OPERANDS; i < count_of(frame); i++) *t->top++ = get(frame, i);
}

/* Safepoint. */
static void call(struct thread *t, size_t count, bool is_tail) {
  value *function = t->top - count - 1;
  if (is_primitive(*function)) {
    *function = call_primitive(t, *function, function + 1, count);
    t->top = function + 1;
    return;
  }
  value code = get(expect(t, *function, CLOSURE), CLOSURE_CODE);
  size_t arity = (size_t)to_integer(get(code, CODE_ARITY));
  if (count != arity) fail_arity(t, text_of(get(code, CODE_NAME)), arity, count);
  brg_poll(t->mutator);

  /* `code` is stale from here on, whereas `function` points at a root. */
  value *scope = push(t, from_object(new_object(t, SCOPE, SCOPE_VARIABLES + count)));
  to_object(*scope)->fields[SCOPE_PARENT] = get(*function, CLOSURE_SCOPE);
  for (size_t i = 0; i < count; i++)
    to_object(*scope)->fields[SCOPE_VARIABLES + i] = function[1 + i];
  if (!is_tail) save_frame(t, function);
  t->code = get(*function, CLOSURE_CODE);
  t->pc = CODE_INSTRUCTIONS;
  t->scope = *scope;
  t->top = t->stack;
}

static value scope_at(const struct thread *t, value address) {
  value scope = t->scope;
  for (intptr_t up = to_integer(address) >> OP_BITS; up > 0; up--) scope = get(scope, SCOPE_PARENT);
  return scope;
}

static size_t variable_at(value address) {
  return SCOPE_VARIABLES + (size_t)(to_integer(address) & OP_MASK);
}

static value global(struct thread *t, value symbol) {
  value v = get(symbol, SYMBOL_GLOBAL);
  if (same(v, ABSENT)) fail(t, "'%s' is not defined", text_of(get(symbol, SYMBOL_NAME)));
  return v;
}

/* The next three return whether the task goes on running. */

static bool return_to_caller(struct thread *t) {
  value result = pop(t);
  if (is_nil(t->frame)) {
    finish_task(t, result);
    return false;
  }
  restore_frame(t, t->frame);
  push(t, result);
  return true;
}

static bool join(struct thread *t) {
  value result = task_result(expect(t, t->top[-1], TASK));
  if (!same(result, ABSENT)) {
    t->top[-1] = result;
    return true;
  }
  save_frame(t, t->top);
  suspend_task(t, t->top[-1]);
  return false;
}

static inline bool step(struct thread *t) {
  enum op op = to_integer(get(t->code, t->pc)) & OP_MASK;
  value operand = get(t->code, t->pc + 1);
  size_t number = (size_t)to_integer(operand);
  t->pc += INSTRUCTION_VALUES;
  switch (op) {
    case OP_CONSTANT: push(t, operand); break;
    case OP_LOCAL: push(t, get(scope_at(t, operand), variable_at(operand))); break;
    case OP_SET_LOCAL: set(t, scope_at(t, operand), variable_at(operand), t->top[-1]); break;
    case OP_GLOBAL: push(t, global(t, operand)); break;
    case OP_SET_GLOBAL:
      global(t, operand);
      set(t, operand, SYMBOL_GLOBAL, t->top[-1]);
      break;
    case OP_DEFINE: define(t, operand, t->top[-1]); break;
    case OP_POP: pop(t); break;
    case OP_JUMP: t->pc = number; break;
    case OP_JUMP_UNLESS:
      if (!is_true(pop(t))) t->pc = number;
      break;
    case OP_AND:
    case OP_OR:
      if (is_true(t->top[-1]) == (op == OP_OR))
        t->pc = number;
      else
        pop(t);
      break;
    case OP_ENTER:
      push(t, t->top[-1]);
      t->top[-2] = t->scope;
      t->scope = build(t, SCOPE, SCOPE_VARIABLES + 1);
      break;
    case OP_LEAVE: t->scope = get(t->scope, SCOPE_PARENT); break;
    case OP_CLOSURE:
      push(t, operand);
      push(t, t->scope);
      push(t, build(t, CLOSURE, CLOSURE_FIELDS));
      break;
    case OP_CALL:
    case OP_TAIL_CALL:
      call(t, number, op == OP_TAIL_CALL);
      return !atomic_load_explicit(&t->vm->stopping, memory_order_relaxed); /* only a request */
    case OP_RETURN: return return_to_caller(t);
    case OP_FORK: push(t, fork_task(t)); break;
    case OP_JOIN: return join(t);
    case OP_IMPORT: push(t, import_module(t, text_of(expect(t, pop(t), STRING)))); break;
  }
  return true;
}

void interpret(struct thread *t, value resume) {
  if (is_a(resume, FRAME)) {
    restore_frame(t, resume);
    join(t); /* which is where it stopped, and succeeds this time */
  } else {
    t->code = get(resume, CLOSURE_CODE); /* to blame, if the call runs out of memory */
    t->pc = CODE_INSTRUCTIONS;
    push(t, resume);
    call(t, 0, true);
  }
  while (step(t)) continue;
}
