/* What a binding calls to report slots, from its scan and root callbacks. */
#pragma once

#include <brigade/object.h>

struct brg_observer;
struct brg_tracer;

/* How a block's objects are marked. The inline code handles the values of enum brg_kind. */
enum { BRG_BLOCK_SPECIAL = BRG_KINDS };

/* Private to the library; public so that visiting can be inlined. */
struct brg_visitor {
  uintptr_t base, span;
  const uint8_t *routes;         /* one for each block */
  uint64_t *marks;               /* a bit for each granule */
  brg_ref *top, *end;            /* of the mark stack */
  bool shared;                   /* other workers may be marking */
  struct brg_observer *observer; /* if set, it is told of each slot and nothing is marked */
  struct brg_tracer *tracer;
};

enum { BRG_PREFETCH_DEPTH = 32 };

/* Likewise private: one packet's marked objects that are yet to be scanned. They wait on the stack,
 * or in a ring while their memory is fetched. */
struct brg_tracer {
  struct brg_visitor visitor;
  brg_ref *bottom;
  size_t ring_out, ring_in;
  brg_ref ring[BRG_PREFETCH_DEPTH];
};

/* A sort of array element, such as a tagged value. */
struct brg_element {
  size_t bytes;
  void (*visit)(void *first, size_t count, struct brg_visitor *visitor);
};

/* Arrays longer than this are sliced among the workers. */
enum { BRG_MAX_WHOLE_ARRAY = 1024 };

/* The inline calls' slow paths. Each does the whole job, so other languages can call them instead.
 */
BRG_API brg_ref brg_visit_slow(struct brg_visitor *visitor, const void *slot, brg_ref ref);
BRG_API void brg_visit_array_slow(struct brg_visitor *visitor, void *first, size_t count,
                                  const struct brg_element *element);
BRG_API const struct brg_element brg_plain_slots;

/* Sets the mark, and returns whether this call was the one to do so. */
BRG_INLINE bool brg_visitor_mark(const struct brg_visitor *visitor, uintptr_t offset) {
  uint64_t *word = &visitor->marks[offset / BRG_GRANULE / 64];
  uint64_t bit = UINT64_C(1) << (offset / BRG_GRANULE % 64);
  /* Relaxed: a mark only decides who scans an object that was written before the pause. */
  uint64_t marks = __atomic_load_n(word, __ATOMIC_RELAXED);
  if (marks & bit) return false;
  if (visitor->shared) return !(__atomic_fetch_or(word, bit, __ATOMIC_RELAXED) & bit);
  *word = marks | bit;
  return true;
}

/* The library gets a copy of the visitor, so that the original can live in registers. */
#define BRG_WITH_VISITOR_COPY(visitor, copy, statement) \
  do {                                                  \
    struct brg_visitor copy = *(visitor);               \
    statement;                                          \
    (visitor)->top = (copy).top;                        \
    (visitor)->shared = (copy).shared;                  \
  } while (0)

/* For slots with an encoding of their own: reports that `slot` holds `ref`, and returns the
 * object's address from now on. Store that back if it differs. NULL, and any other address outside
 * the heap, is ignored. */
BRG_INLINE brg_ref brg_visit_ref(struct brg_visitor *visitor, const void *slot, brg_ref ref) {
  uintptr_t offset = (uintptr_t)ref - visitor->base;
  if (BRG_LIKELY(!visitor->observer)) {
    if (offset >= visitor->span) return ref;
    uint8_t route = visitor->routes[offset / BRG_BLOCK_BYTES];
    if (BRG_LIKELY(route == BRG_SCANNED && visitor->top != visitor->end)) {
      if (brg_visitor_mark(visitor, offset)) *visitor->top++ = ref;
      return ref;
    }
    if (BRG_LIKELY(route == BRG_LEAF)) {
      brg_visitor_mark(visitor, offset);
      return ref;
    }
  }
  BRG_WITH_VISITOR_COPY(visitor, copy, ref = brg_visit_slow(&copy, slot, ref));
  return ref;
}

/* Visits a plain slot. */
BRG_INLINE void brg_visit(struct brg_visitor *visitor, brg_slot *slot) {
  /* Relaxed: two workers that scan one object store the same address. */
  brg_ref ref = __atomic_load_n(slot, __ATOMIC_RELAXED);
  brg_ref now = brg_visit_ref(visitor, slot, ref);
  if (BRG_UNLIKELY(now != ref)) __atomic_store_n(slot, now, __ATOMIC_RELAXED);
}

/* Visits an array. A long one is visited later, in slices, on any workers, and in a nursery
 * collection only where it has been written to; so it must stay in place until the pause ends. */
BRG_INLINE void brg_visit_elements(struct brg_visitor *visitor, void *first, size_t count,
                                   const struct brg_element *element) {
  if (BRG_LIKELY(count <= BRG_MAX_WHOLE_ARRAY))
    element->visit(first, count, visitor);
  else
    BRG_WITH_VISITOR_COPY(visitor, copy, brg_visit_array_slow(&copy, first, count, element));
}

/* The same, for plain slots. */
BRG_INLINE void brg_visit_array(struct brg_visitor *visitor, brg_slot *first, size_t count) {
  if (BRG_LIKELY(count <= BRG_MAX_WHOLE_ARRAY))
    for (size_t i = 0; i < count; i++) brg_visit(visitor, &first[i]);
  else
    BRG_WITH_VISITOR_COPY(visitor, copy,
                          brg_visit_array_slow(&copy, first, count, &brg_plain_slots));
}
