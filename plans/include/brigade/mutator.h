/* A thread that uses the heap: allocation, the write barrier and safepoints.
 *
 * A mutator belongs to the thread that attached it. The calls marked "safepoint" may stop that
 * thread and move objects; no others do. Across one, keep every reference where roots visit it. */
#pragma once

#include <brigade/object.h>

struct brg_heap;

/* A run of free cells of one size class; empty when cursor == limit. */
struct brg_buffer {
  char *cursor, *limit;
};

enum { BRG_STOP_REQUESTED = 1, BRG_SAFE = 2 };
enum { BRG_CARD_ARMED = 1 };

/* Public for the inline code below, and for JITs that emit the same. */
struct brg_mutator {
  uint32_t state;       /* atomic; has BRG_STOP_REQUESTED while a collection waits */
  const uint8_t *cards; /* NULL while no barrier is needed */
  uintptr_t heap_base;
  uintptr_t barrier_span; /* 0 while a concurrent trace must hear of every store */
  struct brg_buffer buffers[BRG_KINDS][BRG_SIZE_CLASSES];
};

/* Attaches the calling thread, after any pause that is under way. `thread` is for the binding's
 * thread_roots, which may be called from now on. NULL on failure. A thread that uses several heaps
 * must be in a blocking region of the others, or their pauses can wait for each other. */
BRG_API struct brg_mutator *brg_attach(struct brg_heap *heap, void *thread,
                                       struct brg_error *error);

/* A thread that exits while attached is detached for it. */
BRG_API void brg_detach(struct brg_mutator *mutator);

BRG_API struct brg_heap *brg_mutator_heap(const struct brg_mutator *mutator);
BRG_API void *brg_mutator_thread(const struct brg_mutator *mutator);

/* Names the mutator in traces and messages; at first it has its thread's name. Copies the text. */
BRG_API void brg_mutator_set_name(struct brg_mutator *mutator, const char *name);

/* Between these, collections go ahead without the thread, which must touch neither objects nor its
 * roots. Regions nest, and keep errno. Safepoint. */
BRG_API void brg_blocking_begin(struct brg_mutator *mutator);
BRG_API void brg_blocking_end(struct brg_mutator *mutator);

/* The same around one call. Prefer it with conservative stacks: the caller's frame then stays
 * still. */
BRG_API void brg_blocking_call(struct brg_mutator *mutator, void (*body)(void *data), void *data);

/* No collection runs between these, which nest. If the heap fills up meanwhile, this thread's
 * allocations fail and other threads' wait. The first is a safepoint. */
BRG_API void brg_disable_collection(struct brg_mutator *mutator);
BRG_API void brg_enable_collection(struct brg_mutator *mutator);

/* The same for a VM in which one thread may end what another began: they nest across the heap, and
 * any thread's allocation fails if it fills up. Neither is a safepoint. */
BRG_API void brg_hold_collection(struct brg_mutator *mutator);
BRG_API void brg_release_collection(struct brg_mutator *mutator);

/* Collects, and then calls `visit` for each object while the others are still stopped. `bytes` is
 * the size of the object's cell. `visit` must not allocate. Safepoint. */
BRG_API void brg_walk_heap(struct brg_mutator *mutator,
                           void (*visit)(brg_ref ref, size_t bytes, enum brg_kind kind, void *data),
                           void *data);

/* A full collection that begins after the call, and has ended when it returns; unless collection is
 * disabled. Safepoint. */
BRG_API void brg_collect(struct brg_mutator *mutator);

/* The inline calls' slow paths. Each does the whole job, so other languages can call just these. */
BRG_API brg_ref brg_alloc_slow(struct brg_mutator *mutator, enum brg_kind kind, size_t bytes);
BRG_API void brg_poll_slow(struct brg_mutator *mutator);
BRG_API void brg_write_barrier_slow(struct brg_mutator *mutator, brg_ref holder, const void *slot,
                                    brg_ref old);

BRG_INLINE void brg_zero_cell(char *cell, size_t bytes) {
  if (__builtin_constant_p(bytes) && bytes <= 64) {
    __builtin_memset(cell, 0, bytes);
    return;
  }
  if (bytes > 256) {
    /* Knowing anything of the size, gcc would emit a string instruction that is slow to start. */
    __asm__("" : "+r"(bytes));
    __builtin_memset(cell, 0, bytes);
    return;
  }
  /* Two stores that overlap cover a range of sizes with one branch. */
  if (bytes <= 32) {
    __builtin_memset(cell, 0, 16);
    __builtin_memset(cell + bytes - 16, 0, 16);
  } else if (bytes <= 64) {
    __builtin_memset(cell, 0, 32);
    __builtin_memset(cell + bytes - 32, 0, 32);
  } else {
    __builtin_memset(cell, 0, 64);
    __builtin_memset(cell + bytes - 64, 0, 64);
    if (bytes <= 128) return;
    __builtin_memset(cell + 64, 0, 64);
    __builtin_memset(cell + bytes - 128, 0, 64);
  }
}

/* A new object, or NULL if the heap is full. Until the thread's next safepoint, plain stores may
 * initialise it; by then the binding must be able to scan it. Safepoint. */
BRG_INLINE brg_ref brg_alloc_kind(struct brg_mutator *mutator, enum brg_kind kind, size_t bytes) {
  if (BRG_UNLIKELY(bytes - 1 >= BRG_MAX_SMALL_BYTES)) return brg_alloc_slow(mutator, kind, bytes);
  struct brg_size_class size = brg_size_class_of(bytes);
  struct brg_buffer *buffer = &mutator->buffers[kind][size.index];
  char *cell = buffer->cursor;
  if (BRG_LIKELY(cell != buffer->limit)) {
    if (!cell) __builtin_unreachable(); /* spares the caller its test for failure */
    buffer->cursor = cell + size.cell_bytes;
  } else {
    cell = (char *)brg_alloc_slow(mutator, kind, bytes);
    /* That has zeroed it. But the compiler drops zeroes that the caller overwrites only if they
     * come after the two paths have met, so a small cell of constant size is zeroed again. */
    if (!cell || !__builtin_constant_p(bytes) || bytes > 256) return (brg_ref)(void *)cell;
  }
  if (kind != BRG_LEAF) brg_zero_cell(cell, size.cell_bytes);
  return (brg_ref)(void *)cell;
}

BRG_INLINE brg_ref brg_alloc(struct brg_mutator *mutator, size_t bytes) {
  return brg_alloc_kind(mutator, BRG_SCANNED, bytes);
}

BRG_INLINE brg_ref brg_alloc_leaf(struct brg_mutator *mutator, size_t bytes) {
  return brg_alloc_kind(mutator, BRG_LEAF, bytes);
}

/* As brg_alloc_kind. `alignment` is a power of two up to 4096, and holds if the object moves. */
BRG_API brg_ref brg_alloc_aligned(struct brg_mutator *mutator, enum brg_kind kind, size_t bytes,
                                  size_t alignment);

/* Call in every loop that may run long without allocating. Safepoint. */
BRG_INLINE void brg_poll(struct brg_mutator *mutator) {
  /* Relaxed: the slow path synchronises. */
  if (BRG_UNLIKELY(__atomic_load_n(&mutator->state, __ATOMIC_RELAXED) & BRG_STOP_REQUESTED))
    brg_poll_slow(mutator);
}

/* Whether a pause is waiting for this mutator. Any thread may ask, while it is attached. */
BRG_INLINE bool brg_is_awaited(const struct brg_mutator *mutator) {
  /* Relaxed: a hint, as the mutator may stop at any moment. */
  return (__atomic_load_n(&mutator->state, __ATOMIC_RELAXED) & (BRG_STOP_REQUESTED | BRG_SAFE)) ==
         BRG_STOP_REQUESTED;
}

/* As brg_poll, but async-signal-safe: the thread only sleeps, and runs no packets. The signal must
 * not have interrupted an allocation or any other call of the library's. Safepoint. */
BRG_API void brg_park(struct brg_mutator *mutator);

BRG_INLINE bool brg_barrier_is_needed(const struct brg_mutator *mutator, const void *slot) {
  if (!mutator->cards) return false;
  uintptr_t offset = (uintptr_t)slot - mutator->heap_base;
  /* Relaxed: cards are armed only in pauses. */
  return BRG_UNLIKELY(offset >= mutator->barrier_span) ||
         BRG_UNLIKELY(__atomic_load_n(&mutator->cards[offset / BRG_CARD_BYTES], __ATOMIC_RELAXED) ==
                      BRG_CARD_ARMED);
}

/* For slots with an encoding of their own: call just before overwriting one that `holder`'s scan
 * visits, with what it refers to now (NULL if nothing). Roots need no barrier. The slot lies in
 * `holder` or outside the heap, never in another object. Load and store it as brg_store does, since
 * a concurrent trace reads it. */
BRG_INLINE void brg_write_barrier(struct brg_mutator *mutator, brg_ref holder, const void *slot,
                                  brg_ref old) {
  if (brg_barrier_is_needed(mutator, slot)) brg_write_barrier_slow(mutator, holder, slot, old);
}

/* Stores into a plain slot of `holder`. */
BRG_INLINE void brg_store(struct brg_mutator *mutator, brg_ref holder, brg_slot *slot,
                          brg_ref value) {
  if (brg_barrier_is_needed(mutator, slot))
    brg_write_barrier_slow(mutator, holder, slot, __atomic_load_n(slot, __ATOMIC_RELAXED));
  /* Pairs with any acquiring load by the VM's other threads: they see `value` initialised. */
  __atomic_store_n(slot, value, __ATOMIC_RELEASE);
}

/* Stores `value` if the slot holds `*expected`; otherwise puts what it holds there. */
BRG_INLINE bool brg_compare_and_swap(struct brg_mutator *mutator, brg_ref holder, brg_slot *slot,
                                     brg_ref *expected, brg_ref value) {
  brg_write_barrier(mutator, holder, slot, *expected);
  /* Pairs with other threads' swaps and acquiring loads. */
  return __atomic_compare_exchange_n(slot, expected, value, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_ACQUIRE);
}

/* As memmove, into plain slots of `holder`, with the barrier. */
BRG_API void brg_copy_slots(struct brg_mutator *mutator, brg_ref holder, brg_slot *to,
                            const brg_slot *from, size_t count);
