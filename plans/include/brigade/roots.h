/* Roots that the library keeps for a VM: handles, pins, ranges and stacks. They belong to the heap,
 * so any running mutator may remove what another added. A call that returns a pointer gives NULL
 * when the system refuses memory. None is a safepoint unless it says so. */
#pragma once

#include <brigade/mutator.h>
#include <brigade/visit.h>

/* A root slot that stays where it is. Read and write it directly. */
BRG_API brg_slot *brg_handle_create(struct brg_mutator *mutator, brg_ref ref);
BRG_API void brg_handle_destroy(struct brg_mutator *mutator, brg_slot *handle);

/* Keeps an object alive, and at its address. */
struct brg_pin;
BRG_API struct brg_pin *brg_pin(struct brg_mutator *mutator, brg_ref ref);
BRG_API void brg_unpin(struct brg_mutator *mutator, struct brg_pin *pin);

/* An object that never dies or moves. Safepoint. */
BRG_API brg_ref brg_alloc_immortal(struct brg_mutator *mutator, enum brg_kind kind, size_t bytes);

/* Visits the words of [from, to), any of which may point at any byte of an object. Call it from
 * pinning_roots; or, if the binding does not allow moving, from any callback. */
BRG_API void brg_visit_ambiguous(struct brg_visitor *visitor, const void *from, const void *to);

/* As elements, words for brg_visit_ambiguous. */
BRG_API const struct brg_element brg_ambiguous_words;

/* Makes roots of an array outside the heap: of brg_plain_slots, brg_ambiguous_words or the VM's
 * own. */
struct brg_root_range;
BRG_API struct brg_root_range *brg_roots_add(struct brg_mutator *mutator, void *first, size_t count,
                                             const struct brg_element *element);
BRG_API void brg_roots_remove(struct brg_mutator *mutator, struct brg_root_range *range);

/* A coroutine's stack, for a binding with BRG_CONSERVATIVE_STACKS; any other gets NULL. Only the
 * part in use is read. */
struct brg_stack;
BRG_API struct brg_stack *brg_stack_add(struct brg_mutator *mutator, void *low, size_t bytes);
BRG_API void brg_stack_remove(struct brg_mutator *mutator, struct brg_stack *stack);

/* Call just before the thread switches stacks. NULL stands for its own. */
BRG_API void brg_stack_switch(struct brg_mutator *mutator, struct brg_stack *next);
