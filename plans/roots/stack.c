#include "plans/roots/stack.h"

#include <brigade/roots.h>
#include <pthread.h>

#include "scheduler/support.h"

bool brg_stack_find_own(struct brg_stack *stack) {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return false;
  void *low = NULL;
  size_t bytes = 0;
  pthread_attr_getstack(&attributes, &low, &bytes);
  pthread_attr_destroy(&attributes);
  stack->low = (uintptr_t)low;
  stack->high = stack->low + bytes;
  return true;
}

__attribute__((noinline, no_sanitize("address", "thread"))) static void save_frames(
    struct brg_stack *stack) {
  uintptr_t top = (uintptr_t)__builtin_frame_address(0);
  BRG_CHECK("stack.switched-only-with-brg_stack_switch", top >= stack->low && top < stack->high);
  stack->top = top;
  stack->saved_words = brg_min(BRG_SAVED_FRAME_WORDS, (stack->high - top) / sizeof top);
  for (size_t i = 0; i < stack->saved_words; i++)
    stack->saved[i] = ((const volatile uintptr_t *)top)[i];
}

__attribute__((noinline)) void brg_stack_capture(struct brg_stack *stack) {
  __builtin_unwind_init(); /* puts the callee-saved registers in this frame */
  save_frames(stack);
  __asm__ volatile(""); /* a tail call would take them out again */
}

/* How many of the saved words it takes to cover all that the stack has since overwritten. */
__attribute__((no_sanitize("address", "thread"))) static size_t count_overwritten(
    const struct brg_stack *stack) {
  size_t count = stack->saved_words;
  while (count > 0 &&
         stack->saved[count - 1] == ((const volatile uintptr_t *)stack->top)[count - 1])
    count--;
  return count;
}

void brg_stack_visit(const struct brg_stack *stack, struct brg_visitor *visitor) {
  if (!stack->top) return;
  uintptr_t *words = (uintptr_t *)stack->top, *rest = words + stack->saved_words;
  brg_visit_ambiguous(visitor, stack->saved, stack->saved + stack->saved_words);
  brg_visit_ambiguous(visitor, words, words + count_overwritten(stack));
  brg_visit_elements(visitor, rest, (stack->high - (uintptr_t)rest) / sizeof *rest,
                     &brg_ambiguous_words);
}
