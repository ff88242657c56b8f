#include "plans/roots/ranges.h"

#include <stdlib.h>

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

struct brg_root_range *brg_root_ranges_add(struct brg_root_ranges *ranges, void *first,
                                           size_t count, const struct brg_element *element) {
  struct brg_root_range *range = malloc(sizeof *range);
  if (!range) return NULL;
  *range = (struct brg_root_range){.first = first, .count = count, .element = element};
  add(ranges, &range->link,
      element == &brg_ambiguous_words ? &ranges->ambiguous : &ranges->precise);
  return range;
}

void brg_root_ranges_remove(struct brg_root_ranges *ranges, struct brg_root_range *range) {
  if (range) remove_and_free(ranges, &range->link);
}

struct brg_stack *brg_root_ranges_add_stack(struct brg_root_ranges *ranges, void *low,
                                            size_t bytes) {
  struct brg_stack *stack = malloc(sizeof *stack);
  if (!stack) return NULL;
  *stack = (struct brg_stack){.low = (uintptr_t)low, .high = (uintptr_t)low + bytes};
  add(ranges, &stack->link, &ranges->stacks);
  return stack;
}

void brg_root_ranges_remove_stack(struct brg_root_ranges *ranges, struct brg_stack *stack) {
  if (stack) remove_and_free(ranges, &stack->link);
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
