/* The calls of <brigade/roots.h> that mutators make. */
#include <brigade/roots.h>

#include "plans/heap/heap.h"

brg_slot *brg_handle_create(struct brg_mutator *mutator, brg_ref ref) {
  struct brg_member *member = brg_member_of(mutator);
  return brg_handles_take(&member->heap->handles, &member->spare_handles, ref);
}

void brg_handle_destroy(struct brg_mutator *mutator, brg_slot *handle) {
  struct brg_member *member = brg_member_of(mutator);
  brg_handles_give_back(&member->heap->handles, &member->spare_handles, handle);
}

struct brg_pin *brg_pin(struct brg_mutator *mutator, brg_ref ref) {
  struct brg_member *member = brg_member_of(mutator);
  return (struct brg_pin *)brg_handles_take(&member->heap->pins, &member->spare_pins, ref);
}

void brg_unpin(struct brg_mutator *mutator, struct brg_pin *pin) {
  struct brg_member *member = brg_member_of(mutator);
  brg_handles_give_back(&member->heap->pins, &member->spare_pins, (brg_slot *)pin);
}

brg_ref brg_alloc_immortal(struct brg_mutator *mutator, enum brg_kind kind, size_t bytes) {
  brg_ref ref = brg_alloc_slow(mutator, kind, bytes);
  return ref && brg_pin(mutator, ref) ? ref : NULL;
}

static struct brg_root_ranges *ranges_of(const struct brg_mutator *mutator) {
  return &brg_member_of(mutator)->heap->ranges;
}

struct brg_root_range *brg_roots_add(struct brg_mutator *mutator, void *first, size_t count,
                                     const struct brg_element *element) {
  return brg_root_ranges_add(ranges_of(mutator), first, count, element);
}

void brg_roots_remove(struct brg_mutator *mutator, struct brg_root_range *range) {
  brg_root_ranges_remove(ranges_of(mutator), range);
}

struct brg_stack *brg_stack_add(struct brg_mutator *mutator, void *low, size_t bytes) {
  if (brg_member_of(mutator)->stack)
    return brg_root_ranges_add_stack(ranges_of(mutator), low, bytes);
  brg_report("brg_stack_add needs a binding that allows BRG_CONSERVATIVE_STACKS");
  return NULL;
}

void brg_stack_remove(struct brg_mutator *mutator, struct brg_stack *stack) {
  brg_root_ranges_remove_stack(ranges_of(mutator), stack);
}

void brg_stack_switch(struct brg_mutator *mutator, struct brg_stack *next) {
  struct brg_member *member = brg_member_of(mutator);
  if (!member->stack) return;
  brg_stack_capture(member->stack);
  member->stack = next ? next : &member->own_stack;
}
