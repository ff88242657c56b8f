/* A stack machine. A call allocates its variables and its return frame in the heap. Jumps only go
 * forwards, so every loop is a call, and the one safepoint poll is there. */
#pragma once

#include "vm.h"

/* An instruction is two of a code object's values: the integer (line << OP_BITS | op), and then an
 * operand. Its `pc` is the index of the first. */
enum op {
  OP_CONSTANT,  /* pushes the operand */
  OP_LOCAL,     /* the operand is (scopes to go up << OP_BITS | variable) */
  OP_SET_LOCAL, /* like the two after OP_GLOBAL, it leaves the value on the stack */
  OP_GLOBAL,    /* the operand is a symbol */
  OP_SET_GLOBAL,
  OP_DEFINE,
  OP_POP,
  OP_JUMP, /* the operand is a pc */
  OP_JUMP_UNLESS,
  OP_AND, /* jumps if the top is false, and otherwise pops it */
  OP_OR,
  OP_ENTER, /* pops the one variable of a new scope */
  OP_LEAVE,
  OP_CLOSURE, /* the operand is code */
  OP_CALL,    /* the operand counts the arguments, which lie above the function */
  OP_TAIL_CALL,
  OP_RETURN,
  OP_FORK,
  OP_JOIN,
  OP_IMPORT, /* replaces a path with a closure that runs the module */
};

enum { OP_BITS = 8, OP_MASK = (1 << OP_BITS) - 1, INSTRUCTION_VALUES = 2 };

/* Runs t->task, from a closure or a frame, until it finishes, waits or is stopped. Safepoint. */
void interpret(struct thread *t, value resume);

/* So that an idle thread keeps nothing alive. */
void clear_registers(struct thread *t);

/* Of the instruction before `pc`. It has no file if `code` is nil, and lasts until a safepoint. */
struct position position_in(value code, size_t pc);
