/* What a binding calls to report slots, from its scan and root callbacks. */
#pragma once

#include <brigade/marking.h>

/* A sort of array element, such as a tagged value. */
struct brg_element {
  size_t bytes;
  void (*visit)(void *first, size_t count, struct brg_visitor *visitor);
};

/* Arrays longer than this are sliced among the workers. */
enum { BRG_MAX_WHOLE_ARRAY = 1024 };

/* The inline calls' slow paths. Each does the whole job, so other languages can call just these. */
BRG_API brg_ref brg_visit_slow(struct brg_visitor *visitor, const void *slot, brg_ref ref);
BRG_API void brg_visit_array_slow(struct brg_visitor *visitor, void *first, size_t count,
                                  const struct brg_element *element);
BRG_API const struct brg_element brg_plain_slots;

/* For slots with an encoding of their own: reports that `slot` holds `ref`, and returns the
 * object's address from now on. Store that back if it differs. NULL is ignored, as is an address
 * outside the heap (see BRG_EXTERNAL_REFS). Two workers may visit one slot, so load and store it as
 * brg_visit does. */
BRG_INLINE brg_ref brg_visit_ref(struct brg_visitor *visitor, const void *slot, brg_ref ref) {
  if (!visitor->defers_all && !ref) return ref;
  uintptr_t offset = (uintptr_t)ref - visitor->base;
  bool done = brg_mark_inline(visitor, slot, &offset);
  ref = (brg_ref)(visitor->base + offset);
  if (BRG_UNLIKELY(!done)) BRG_LEND_VISITOR(visitor, lent, ref = brg_visit_slow(lent, slot, ref));
  return ref;
}

/* Visits a plain slot. */
BRG_INLINE void brg_visit(struct brg_visitor *visitor, brg_slot *slot) {
  /* The load pairs with brg_store, for a trace that runs beside mutators; and with the store below,
   * when two workers scan one object. */
  brg_ref ref = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
  brg_ref now = brg_visit_ref(visitor, slot, ref);
  if (BRG_UNLIKELY(now != ref)) __atomic_store_n(slot, now, __ATOMIC_RELEASE);
}

typedef uintptr_t __attribute__((may_alias)) brg_any_word;

enum { BRG_GROUP_WORDS = 8 };

/* For passing quickly over the empty parts of a long array: whether so many words are zero. */
BRG_INLINE bool brg_is_empty_group(const void *first) {
  uintptr_t any = 0;
#pragma GCC unroll 8
  for (size_t i = 0; i < BRG_GROUP_WORDS; i++) /* relaxed: what is not empty is loaded again */
    any |= __atomic_load_n((const brg_any_word *)first + i, __ATOMIC_RELAXED);
  return !any;
}

/* Visits an array. A long one is visited later, in slices, on any workers, and in a nursery
 * collection only where it has been written to; so it must stay in place until the pause ends. */
BRG_INLINE void brg_visit_elements(struct brg_visitor *visitor, void *first, size_t count,
                                   const struct brg_element *element) {
  if (BRG_LIKELY(count <= BRG_MAX_WHOLE_ARRAY))
    element->visit(first, count, visitor);
  else
    BRG_LEND_VISITOR(visitor, lent, brg_visit_array_slow(lent, first, count, element));
}

/* The same, for plain slots. */
BRG_INLINE void brg_visit_array(struct brg_visitor *visitor, brg_slot *first, size_t count) {
  if (brg_defer_slots(visitor, first, count)) return;
  if (BRG_LIKELY(count <= BRG_MAX_WHOLE_ARRAY) && (!visitor->defers_all || visitor->moving))
    for (size_t i = 0; i < count; i++) brg_visit(visitor, &first[i]);
  else
    BRG_LEND_VISITOR(visitor, lent, brg_visit_array_slow(lent, first, count, &brg_plain_slots));
}
