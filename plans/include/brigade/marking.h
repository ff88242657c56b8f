/* The marker's inline half. It is private to the library, and public only so that it can be
 * compiled into a binding's trace loop. An "offset" is a distance in bytes from the heap's base.
 *
 * A reference passes through up to four places, each of which hides one cost:
 *   delayed  one that points far away waits while its word of marks is fetched
 *   held     its mark is set in a copy of that word, so that neighbours share one atomic write
 *   stack    the object waits to be scanned
 *   ring     one that lies far from the last waits while its memory is fetched
 * Until a held word is written back, another worker may mark the same object and scan it too. */
#pragma once

#include <brigade/object.h>

/* A block's route is BRG_SCANNED or BRG_LEAF, or this if the library must look at its objects. */
enum { BRG_BLOCK_SPECIAL = BRG_KINDS };

enum {
  BRG_MARK_WORD_BYTES = 64 * BRG_GRANULE, /* what one word of marks describes */
  BRG_DELAY_DEPTH = 32,
  BRG_PREFETCH_DEPTH = 32,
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

struct brg_visitor {
  uintptr_t base, span;
  const uint8_t *routes;
  uint64_t *marks;
  brg_ref *top, *end; /* of the stack; while it is full, every visit goes to the library */
  uintptr_t held_index;
  uint64_t held_marks, held_before; /* the word now, and as it was read */
  uint8_t held_duty;                /* an enum brg_duty, for the held word's objects */
  uint8_t scanned_duty;             /* the one for BRG_SCANNED */
  bool shared;                      /* other workers may be marking */
  struct brg_tracer *tracer;
  const uint64_t *objects; /* with BRG_AMBIGUOUS_SLOTS: like `marks`, for all that exist */
  const struct brg_shape *shapes;
};

/* One packet's queues. Each ring holds its entries [out, in). */
struct brg_tracer {
  struct brg_visitor visitor;
  struct brg_observer *observer; /* if set, it is told of each slot and nothing is marked */
  brg_ref *bottom;
  intptr_t run_lines, run_step; /* how far, and which way, a far object's neighbours have led */
  size_t ring_out, ring_in, delayed_out, delayed_in;
  brg_ref ring[BRG_PREFETCH_DEPTH];
  uintptr_t delayed[BRG_DELAY_DEPTH];
};

/* Marks are relaxed here: one only spares others the scan of an object written before the trace. */

BRG_INLINE void brg_write_back_marks(struct brg_visitor *visitor) {
  uint64_t added = visitor->held_marks ^ visitor->held_before;
  if (added && visitor->shared)
    __atomic_fetch_or(&visitor->marks[visitor->held_index], added, __ATOMIC_RELAXED);
  else if (added)
    visitor->marks[visitor->held_index] = visitor->held_marks;
  visitor->held_index = BRG_NO_WORD;
  visitor->held_before = visitor->held_marks;
}

BRG_INLINE void brg_hold_marks(struct brg_visitor *visitor, uintptr_t offset) {
  if (offset / BRG_MARK_WORD_BYTES == visitor->held_index) return;
  brg_write_back_marks(visitor);
  visitor->held_index = offset / BRG_MARK_WORD_BYTES;
  visitor->held_marks = __atomic_load_n(&visitor->marks[visitor->held_index], __ATOMIC_RELAXED);
  visitor->held_before = visitor->held_marks;
  visitor->held_duty =
      visitor->scanned_duty * (visitor->routes[offset / BRG_BLOCK_BYTES] == BRG_SCANNED);
}

/* The object's word is held, and the stack has room. */
BRG_INLINE void brg_mark_held(struct brg_visitor *visitor, uintptr_t offset) {
  if (visitor->held_marks >> (offset / BRG_GRANULE % 64) & 1) return;
  visitor->held_marks |= UINT64_C(1) << (offset / BRG_GRANULE % 64);
  if (BRG_UNLIKELY(visitor->held_duty != BRG_SCAN_IT)) {
    if (visitor->held_duty == BRG_NO_DUTY) return;
    /* The load of the slot has ordered a new object's mark. */
    uint64_t now = __atomic_load_n(&visitor->marks[visitor->held_index], __ATOMIC_RELAXED);
    if (now >> (offset / BRG_GRANULE % 64) & 1) return;
  }
  *visitor->top++ = (brg_ref)(visitor->base + offset);
}

/* Takes the word's cache line from other CPUs, unless the mark is set and it will only be read. */
BRG_INLINE void brg_prepare_to_mark(const struct brg_visitor *visitor, uintptr_t offset) {
  const uint64_t *word = &visitor->marks[offset / BRG_MARK_WORD_BYTES];
  uintptr_t unmarked =
      (__atomic_load_n(word, __ATOMIC_RELAXED) >> (offset / BRG_GRANULE % 64) & 1) - 1;
  uintptr_t own = (uintptr_t)visitor->tracer, line = own + (((uintptr_t)word - own) & unmarked);
#ifdef __x86_64__
  __asm__ volatile("prefetchw (%0)" : : "r"(line)); /* compilers emit it only with -mprfchw */
#else
  __builtin_prefetch((const void *)line, 1);
#endif
}

/* Delays `*offset`. If that pushes out an older one, puts it in its place and returns true. */
BRG_INLINE bool brg_delay(const struct brg_visitor *visitor, uintptr_t *offset) {
  struct brg_tracer *tracer = visitor->tracer;
  __builtin_prefetch(&visitor->marks[*offset / BRG_MARK_WORD_BYTES]);
  size_t in = tracer->delayed_in++;
  uintptr_t oldest = tracer->delayed[in % BRG_DELAY_DEPTH];
  tracer->delayed[in % BRG_DELAY_DEPTH] = *offset;
  if (in - tracer->delayed_out < BRG_DELAY_DEPTH) return false;
  tracer->delayed_out++;
  if (visitor->shared)
    brg_prepare_to_mark(visitor, tracer->delayed[(in + BRG_DELAY_DEPTH / 2) % BRG_DELAY_DEPTH]);
  *offset = oldest;
  return true;
}

/* Marks the oldest delayed reference, if there is one. The stack has room. */
BRG_INLINE bool brg_mark_delayed(struct brg_visitor *visitor) {
  struct brg_tracer *tracer = visitor->tracer;
  if (tracer->delayed_out == tracer->delayed_in) return false;
  uintptr_t offset = tracer->delayed[tracer->delayed_out++ % BRG_DELAY_DEPTH];
  brg_hold_marks(visitor, offset);
  brg_mark_held(visitor, offset);
  return true;
}

BRG_INLINE bool brg_are_near(uintptr_t a, uintptr_t b, uintptr_t distance) {
  return a - b + distance <= 2 * distance;
}

/* Sees to it that `ref` gets marked, or returns false to leave that to the library. */
BRG_INLINE bool brg_mark_inline(struct brg_visitor *visitor, const void *slot, brg_ref ref) {
  uintptr_t offset = (uintptr_t)ref - visitor->base, index = offset / BRG_MARK_WORD_BYTES;
  if (BRG_UNLIKELY(visitor->top == visitor->end)) return false;
  if (index != visitor->held_index) {
    if (offset >= visitor->span) return true;
    if (BRG_UNLIKELY(visitor->routes[offset / BRG_BLOCK_BYTES] == BRG_BLOCK_SPECIAL)) return false;
    bool near = brg_are_near(index, visitor->held_index, 16) ||
                brg_are_near((uintptr_t)ref, (uintptr_t)slot, 16 * (uintptr_t)BRG_MARK_WORD_BYTES);
    if (!near && !brg_delay(visitor, &offset)) return true;
    brg_hold_marks(visitor, offset);
  }
  brg_mark_held(visitor, offset);
  return true;
}

/* Runs of neighbours are often too short for the CPU to notice. Most lead downwards, since an
 * object tends to refer to older ones. */
BRG_INLINE void brg_prefetch_around(brg_ref ref) {
  __builtin_prefetch((char *)ref - 512);
  __builtin_prefetch((char *)ref - 4096);
  __builtin_prefetch((char *)ref + 1024);
}

/* Fetches a far object, and as much beside it as such objects have lately led to. */
BRG_INLINE void brg_prefetch_run(const struct brg_tracer *tracer, brg_ref ref) {
  __builtin_prefetch(ref);
  __builtin_prefetch((char *)ref + BRG_GRANULE);
  for (intptr_t line = 1; line <= tracer->run_lines; line++)
    __builtin_prefetch((char *)ref + line * tracer->run_step);
}

/* `drift` sums the steps between neighbours, over a stretch with this many `jumps`. */
BRG_INLINE void brg_learn_runs(struct brg_tracer *tracer, intptr_t drift, size_t jumps) {
  tracer->run_step = drift < 0 ? -64 : 64;
  intptr_t lines = drift / tracer->run_step / (intptr_t)(jumps + 1);
  tracer->run_lines = lines < 16 ? lines : 16;
}

/* Ends the use of a visitor's copy, which was taken so that it could live in registers. */
BRG_INLINE void brg_merge_visitor(struct brg_visitor *original, struct brg_visitor *copy) {
  brg_write_back_marks(copy);
  original->held_index = BRG_NO_WORD;
  original->held_marks = original->held_before = 0;
  original->top = copy->top;
  original->shared = copy->shared;
}

/* Lends the visitor to the library. It gets the tracer's own, so that a copy stays in registers. */
#define BRG_LEND_VISITOR(copy, lent, statement)                \
  do {                                                         \
    struct brg_visitor *const lent = &(copy)->tracer->visitor; \
    brg_merge_visitor(lent, copy);                             \
    statement;                                                 \
    (copy)->top = (lent)->top;                                 \
    (copy)->shared = (lent)->shared;                           \
  } while (0)
