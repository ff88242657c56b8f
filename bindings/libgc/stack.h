/* The part of a thread's stack that holds roots. */
#pragma once

#include <brigade/visit.h>

struct stack {
  char *top;        /* as of its last safepoint */
  char **bottom;    /* GC_stackbottom for the first thread; fibers change it as they switch */
  char *own_bottom; /* where `bottom` points for the others */
  char *low, *high; /* of the stack that the system gave it */
  bool grows;       /* only a part of that is mapped */
  char *signal_stack;
  size_t signal_stack_bytes;
};

/* For the calling thread. Returns false if the system refuses memory. */
bool stack_find(struct stack *stack, bool is_first);

static inline bool stack_holds(const struct stack *stack, const char *address) {
  return address >= stack->low && address <= stack->high;
}

/* Makes roots of the frames up to this one. */
void stack_extend(struct stack *stack, char *frame);

/* An address below all of the caller's frame. */
char *stack_pointer(void);

/* Wipes what a collection has left below the caller's frame, which later frames could expose. */
void stack_wipe(void);

/* The binding's thread_roots. */
void stack_visit(void *thread, struct brg_visitor *visitor);
