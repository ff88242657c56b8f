/* A thread's or a coroutine's stack, and its registers, as ambiguous roots. */
#pragma once

#include <brigade/visit.h>
#include <urcu/list.h>

enum { BRG_SAVED_FRAME_WORDS = 128 };

/* [top, high) is in use. A thread leaves the frames that hold its registers before its stack is
 * read, so those are kept in `saved`. */
struct brg_stack {
  struct cds_list_head link;
  uintptr_t low, high;
  uintptr_t top; /* 0 until a thread has been on it */
  size_t saved_words;
  uintptr_t saved[BRG_SAVED_FRAME_WORDS];
};

/* Describes the calling thread's own stack. */
bool brg_stack_find_own(struct brg_stack *stack);

/* Records the calling thread's registers, and how much of the stack, which it is on, it uses. */
void brg_stack_capture(struct brg_stack *stack);

void brg_stack_visit(const struct brg_stack *stack, struct brg_visitor *visitor);
