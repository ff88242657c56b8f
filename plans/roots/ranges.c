#include "plans/roots/ranges.h"

#include <stdlib.h>

#include "plans/heap/heap.h"

struct brg_root_range {
  struct cds_list_head link; /* first, as in a stack */
  void *first;
  size_t count;
  const struct brg_element *element;
};

void brg_root_ranges_init(struct brg_root_ranges *ranges) {
  CDS_INIT_LIST_HEAD(&ranges->precise);
  CDS_INIT_LIST_HEAD(&ranges->ambiguous);
  CDS_INIT_LIST_HEAD(&ranges->stacks);
}

static void free_all(struct cds_list_head *list) {
  for (struct cds_list_head *link = list->next, *next; link != list; link = next) {
    next = link->next;
    free(link);
  }
}

void brg_root_ranges_destroy(struct brg_root_ranges *ranges) {
  free_all(&ranges->precise);
  free_all(&ranges->ambiguous);
  free_all(&ranges->stacks);
}

static struct brg_root_ranges *ranges_of(const struct brg_mutator *mutator) {
  return &brg_member_of(mutator)->heap->ranges;
}

static void add(struct brg_root_ranges *ranges, struct cds_list_head *link,
                struct cds_list_head *list) {
  brg_lock(&ranges->lock);
  cds_list_add(link, list);
  brg_unlock(&ranges->lock);
}

static void remove_and_free(struct brg_root_ranges *ranges, struct cds_list_head *link) {
  brg_lock(&ranges->lock);
  cds_list_del(link);
  brg_unlock(&ranges->lock);
  free(link);
}

struct brg_root_range *brg_roots_add(struct brg_mutator *mutator, void *first, size_t count,
                                     const struct brg_element *element) {
  struct brg_root_ranges *ranges = ranges_of(mutator);
  struct brg_root_range *range = malloc(sizeof *range);
  if (!range) return NULL;
  *range = (struct brg_root_range){.first = first, .count = count, .element = element};
  add(ranges, &range->link,
      element == &brg_ambiguous_words ? &ranges->ambiguous : &ranges->precise);
  return range;
}

void brg_roots_remove(struct brg_mutator *mutator, struct brg_root_range *range) {
  if (range) remove_and_free(ranges_of(mutator), &range->link);
}

struct brg_stack *brg_stack_add(struct brg_mutator *mutator, void *low, size_t bytes) {
  if (!brg_member_of(mutator)->stack) {
    brg_report("brg_stack_add needs a binding that allows BRG_CONSERVATIVE_STACKS");
    return NULL;
  }
  struct brg_stack *stack = malloc(sizeof *stack);
  if (!stack) return NULL;
  *stack = (struct brg_stack){.low = (uintptr_t)low, .high = (uintptr_t)low + bytes};
  add(ranges_of(mutator), &stack->link, &ranges_of(mutator)->stacks);
  return stack;
}

void brg_stack_remove(struct brg_mutator *mutator, struct brg_stack *stack) {
  if (stack) remove_and_free(ranges_of(mutator), &stack->link);
}

void brg_stack_switch(struct brg_mutator *mutator, struct brg_stack *next) {
  struct brg_member *member = brg_member_of(mutator);
  if (!member->stack) return;
  brg_stack_capture(member->stack);
  member->stack = next ? next : &member->own_stack;
}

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

static void visit_ranges(struct cds_list_head *list, struct brg_visitor *visitor) {
  struct brg_root_range *range;
  cds_list_for_each_entry (range, list, link)
    brg_visit_elements(visitor, range->first, range->count, range->element);
}

void brg_root_ranges_visit_precise(struct brg_root_ranges *ranges, struct brg_visitor *visitor) {
  visit_ranges(&ranges->precise, visitor);
}

void brg_root_ranges_visit_ambiguous(struct brg_root_ranges *ranges, struct brg_visitor *visitor) {
  visit_ranges(&ranges->ambiguous, visitor);
  struct brg_stack *stack;
  cds_list_for_each_entry (stack, &ranges->stacks, link) brg_stack_visit(stack, visitor);
}
