/* Memory outside the heap that holds roots: arrays, and stacks. Running mutators hold the lock. */
#pragma once

#include <brigade/roots.h>
#include <urcu/list.h>

#include "scheduler/lock.h"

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

struct brg_root_ranges {
  struct brg_lock lock;
  struct cds_list_head precise, ambiguous, stacks;
};

void brg_root_ranges_init(struct brg_root_ranges *ranges);
void brg_root_ranges_destroy(struct brg_root_ranges *ranges);
void brg_root_ranges_visit_precise(struct brg_root_ranges *ranges, struct brg_visitor *visitor);
void brg_root_ranges_visit_ambiguous(struct brg_root_ranges *ranges, struct brg_visitor *visitor);

/* Describes the calling thread's own stack. */
bool brg_stack_find_own(struct brg_stack *stack);

/* Records the calling thread's registers, and how much of the stack, which it is on, it uses. */
void brg_stack_capture(struct brg_stack *stack);

void brg_stack_visit(const struct brg_stack *stack, struct brg_visitor *visitor);
