/* The marker's inline half. It is private to the library, and public only so that it can be
 * compiled into a binding's trace loop. An "offset" is a distance in bytes from the heap's base.
 *
 * A reference is marked in one of two ways, and its object then waits on a stack to be scanned:
 *   at once   in a held copy of its word of marks, so that neighbours share one write
 *   deferred  by the library, in a batch, whose cache misses overlap
 * Until a mark is where another worker looks, that one may mark the same object and scan it too. */
#pragma once

#include <brigade/object.h>

/* A block's route is BRG_SCANNED or BRG_LEAF, or this if the library must look at its objects. */
enum { BRG_BLOCK_SPECIAL = BRG_KINDS };

enum {
  BRG_MARK_WORD_BYTES = 64 * BRG_GRANULE, /* what one word of marks describes */
  BRG_NEAR_BYTES = 16384,
  BRG_LOOKAHEAD = 128, /* in batches, objects are fetched this far down the stack */
};

#define BRG_NO_WORD (UINTPTR_MAX / 2)

/* What a block holds, for inline code. */
struct brg_shape {
  uint32_t reciprocal; /* x * reciprocal >> 32 == x / cell_bytes, within a block */
  uint16_t cell_bytes; /* 0 unless it holds cells of one size */
  uint8_t kind;
};

BRG_INLINE uintptr_t brg_shape_cell(struct brg_shape shape, uintptr_t offset) {
  uintptr_t within = offset % BRG_BLOCK_BYTES;
  return offset - within + (within * shape.reciprocal >> 32) * shape.cell_bytes;
}

/* What follows the marking of an object. Beside the mutators, a held word may lack the marks of
 * objects born since it was read, which are still being initialised and must not be scanned. */
enum brg_duty { BRG_NO_DUTY, BRG_SCAN_IT, BRG_SCAN_UNLESS_NEW };

struct brg_observer;
struct brg_tracer;

/* While the stack or the batch is full, a visit that needs it goes to the library. */
struct brg_visitor {
  uintptr_t base, span;
  const uint8_t *routes;
  const struct brg_shape *shapes;
  struct brg_tracer *tracer;

  brg_ref *top, *end; /* of the stack */

  uintptr_t *deferred, *deferred_end; /* of the batch, which holds offsets */
  bool defers_all; /* or only what lies further than BRG_NEAR_BYTES from its slot */

  uint64_t *marks;
  const uint64_t *partners_marks; /* if another worker marks in a bitmap of its own */
  const uint64_t *objects;        /* only with BRG_AMBIGUOUS_SLOTS: a bit for each that exists */
  bool shared;                    /* other workers may be writing to `marks` */
  bool moving;                    /* some blocks are condemned */

  uintptr_t held_index;
  uint64_t held_marks, held_before; /* the word now, and as it was read */
  uint8_t held_duty;                /* an enum brg_duty, for the held word's objects */
  uint8_t scanned_duty;             /* the one for BRG_SCANNED */
};

/* What one packet's trace loop works on. plans/trace/gait.c steers it. */
struct brg_tracer {
  struct brg_visitor visitor;
  struct brg_observer *observer; /* if set, it is told of each slot and nothing is marked */
  size_t far_refs_at_once;       /* depth first, it defers those that come after so many */

  /* The loop returns once it has reached any of these. */
  brg_ref *floor; /* in the stack; BRG_LOOKAHEAD entries below it may be read */
  uintptr_t *batch_end;
  size_t fuel; /* in objects */
};

BRG_INLINE bool brg_is_far(uintptr_t from, uintptr_t to, uintptr_t near_bytes) {
  return to - from + near_bytes > 2 * near_bytes;
}

/* gcc drops a call of a function that only prefetches, unless it has an effect such as this. */
BRG_INLINE void brg_prefetch(const void *address) {
  __builtin_prefetch(address);
  __asm__ volatile("");
}

/* `address` may be NULL, so this is not pointer arithmetic. */
BRG_INLINE void brg_prefetch_beside(const void *address, intptr_t distance) {
  brg_prefetch((const void *)((uintptr_t)address + (uintptr_t)distance));
}

BRG_INLINE void brg_prefetch_object(brg_ref ref) {
  brg_prefetch(ref);
  brg_prefetch_beside(ref, BRG_GRANULE);
}

/* A walk from neighbour to neighbour is too uneven for the CPU to foresee. Most lead downwards,
 * since an object tends to refer to older ones. */
BRG_INLINE void brg_prefetch_around(brg_ref ref) {
  brg_prefetch_beside(ref, 1024);
  brg_prefetch_beside(ref, -512);
  brg_prefetch_beside(ref, -4096);
}

BRG_INLINE void brg_prefetch_marks_around(const struct brg_visitor *visitor, uintptr_t index) {
  brg_prefetch_beside(&visitor->marks[index], 128);
  brg_prefetch_beside(&visitor->marks[index], -128);
}

/* Marks are relaxed here, since one only spares others a scan. But a shared one is released: its
 * object may be a new copy, which the scan of a card finds by that mark (brg_trace_marks_at). */

BRG_INLINE void brg_add_marks(const struct brg_visitor *visitor, uintptr_t index, uint64_t added) {
  uint64_t *word = &visitor->marks[index];
  if (visitor->shared)
    __atomic_fetch_or(word, added, __ATOMIC_RELEASE);
  else
    __atomic_store_n(word, *word | added, __ATOMIC_RELAXED);
}

/* A word of marks, in which whatever is no object looks marked. */
BRG_INLINE uint64_t brg_marks_at(const struct brg_visitor *visitor, uintptr_t index) {
  uint64_t marks = __atomic_load_n(&visitor->marks[index], __ATOMIC_RELAXED);
  if (visitor->partners_marks)
    marks |= __atomic_load_n(&visitor->partners_marks[index], __ATOMIC_RELAXED);
  return visitor->objects ? marks | ~visitor->objects[index] : marks;
}

BRG_INLINE void brg_write_back_marks(struct brg_visitor *visitor) {
  if (visitor->held_marks != visitor->held_before)
    brg_add_marks(visitor, visitor->held_index, visitor->held_marks ^ visitor->held_before);
  visitor->held_index = BRG_NO_WORD;
  visitor->held_before = visitor->held_marks;
}

/* The block's route is not BRG_BLOCK_SPECIAL. */
BRG_INLINE void brg_hold_marks(struct brg_visitor *visitor, uintptr_t offset) {
  brg_write_back_marks(visitor);
  visitor->held_index = offset / BRG_MARK_WORD_BYTES;
  brg_prefetch_marks_around(visitor, visitor->held_index);
  visitor->held_marks = visitor->held_before = brg_marks_at(visitor, visitor->held_index);
  visitor->held_duty =
      visitor->scanned_duty * (visitor->routes[offset / BRG_BLOCK_BYTES] == BRG_SCANNED);
}

/* The object's word is held, and the stack has room. */
BRG_INLINE void brg_mark_held(struct brg_visitor *visitor, uintptr_t offset) {
  uint64_t bit = UINT64_C(1) << (offset / BRG_GRANULE % 64);
  if (visitor->held_marks & bit) return;
  visitor->held_marks |= bit;
  if (BRG_UNLIKELY(visitor->held_duty != BRG_SCAN_IT)) {
    if (visitor->held_duty == BRG_NO_DUTY) return;
    /* The load of the slot has ordered a new object's mark. */
    if (__atomic_load_n(&visitor->marks[visitor->held_index], __ATOMIC_RELAXED) & bit) return;
  }
  *visitor->top++ = (brg_ref)(visitor->base + offset);
}

BRG_INLINE bool brg_is_special(const struct brg_visitor *visitor, uintptr_t offset) {
  return visitor->routes[offset / BRG_BLOCK_BYTES] == BRG_BLOCK_SPECIAL;
}

/* For an object of a special block: its copy, which is not marked yet; or else the object. */
BRG_API brg_ref brg_try_to_move(struct brg_tracer *tracer, brg_ref ref);

/* Whether the object at `*offset` is an ordinary one, once it has moved if it should. */
BRG_INLINE bool brg_is_ordinary(const struct brg_visitor *visitor, uintptr_t *offset) {
  if (BRG_LIKELY(!brg_is_special(visitor, *offset))) return true;
  if (!visitor->moving) return false;
  *offset = (uintptr_t)brg_try_to_move(visitor->tracer, (brg_ref)(visitor->base + *offset)) -
            visitor->base;
  return !brg_is_special(visitor, *offset);
}

/* Adds to a batch that has room. Not even NULL takes a branch. */
BRG_INLINE void brg_defer(const struct brg_visitor *visitor, uintptr_t **end, uintptr_t offset) {
  **end = offset;
  *end += offset < visitor->span;
}

/* Defers what plain slots hold, if that is all there is to do with them. */
BRG_INLINE bool brg_defer_slots(struct brg_visitor *visitor, const brg_slot *slots, size_t count) {
  const struct brg_visitor local = *visitor; /* so that it can live in registers */
  uintptr_t *end = local.deferred;
  if (!local.defers_all || local.moving || BRG_UNLIKELY(count > (size_t)(local.deferred_end - end)))
    return false;
  /* Pairs as in brg_visit. */
  for (size_t i = 0; i < count; i++)
    brg_defer(&local, &end, (uintptr_t)__atomic_load_n(&slots[i], __ATOMIC_ACQUIRE) - local.base);
  visitor->deferred = end;
  return true;
}

/* Depth first: fetches a far object, and returns whether to mark it at once. A leaf needs neither.
 */
BRG_INLINE bool brg_follows_far_ref(const struct brg_visitor *visitor, uintptr_t offset) {
  if (visitor->routes[offset / BRG_BLOCK_BYTES] != BRG_SCANNED) return false;
  brg_prefetch((const void *)(visitor->base + offset));
  if (!visitor->tracer->far_refs_at_once) return false;
  visitor->tracer->far_refs_at_once--;
  return true;
}

/* Sees to it that the object at `*offset` gets marked, or returns false to leave that to the
 * library. Either way it may have moved. */
BRG_INLINE bool brg_mark_inline(struct brg_visitor *visitor, const void *slot, uintptr_t *offset) {
  if (visitor->defers_all) {
    /* With a full batch, only NULL needs no help. */
    if (BRG_UNLIKELY(visitor->deferred == visitor->deferred_end)) return *offset == -visitor->base;
    if (BRG_UNLIKELY(visitor->moving) && *offset < visitor->span &&
        !brg_is_ordinary(visitor, offset))
      return false;
    brg_defer(visitor, &visitor->deferred, *offset);
    return true;
  }
  if (*offset / BRG_MARK_WORD_BYTES != visitor->held_index) {
    if (*offset >= visitor->span) return true;
    if (!brg_is_ordinary(visitor, offset)) return false;
    if (brg_is_far((uintptr_t)slot, visitor->base + *offset, BRG_NEAR_BYTES) &&
        !brg_follows_far_ref(visitor, *offset)) {
      if (BRG_UNLIKELY(visitor->deferred == visitor->deferred_end)) return false;
      *visitor->deferred++ = *offset;
      return true;
    }
    if (*offset / BRG_MARK_WORD_BYTES != visitor->held_index) brg_hold_marks(visitor, *offset);
  }
  if (BRG_UNLIKELY(visitor->top == visitor->end)) return false;
  brg_mark_held(visitor, *offset);
  return true;
}

/* Three branches cost less than the one that gcc would compute from them. */
BRG_INLINE bool brg_goes_on(const struct brg_tracer *tracer, const struct brg_visitor *visitor,
                            size_t fuel) {
  if (BRG_UNLIKELY(fuel == 0)) return false;
  __asm__ volatile("");
  if (BRG_UNLIKELY(visitor->top <= tracer->floor)) return false;
  __asm__ volatile("");
  return visitor->deferred < tracer->batch_end;
}

BRG_INLINE void brg_copy_progress(struct brg_visitor *to, const struct brg_visitor *from) {
  to->top = from->top;
  to->deferred = from->deferred;
  to->shared = from->shared;
}

/* Ends the use of a visitor's copy, which was taken so that it could live in registers. */
BRG_INLINE void brg_merge_visitor(struct brg_visitor *original, struct brg_visitor *copy) {
  brg_write_back_marks(copy);
  original->held_index = BRG_NO_WORD;
  original->held_marks = original->held_before = 0;
  brg_copy_progress(original, copy);
}

/* Lends the visitor to the library. It gets the tracer's own, so that a copy stays in registers. */
#define BRG_LEND_VISITOR(copy, lent, statement)                \
  do {                                                         \
    struct brg_visitor *const lent = &(copy)->tracer->visitor; \
    brg_merge_visitor(lent, copy);                             \
    statement;                                                 \
    brg_copy_progress(copy, lent);                             \
  } while (0)
