/* A bounded work-stealing deque of packets, after Chase and Lev. The owner pushes and pops at the
 * bottom; any thread steals from the top. Zeroes are an empty deque. */
#pragma once

#include <brigade/scheduler.h>

#include "scheduler/atomics.h"

/* A queued packet. */
struct brg_entry {
  struct brg_bucket *bucket;
  struct brg_packet packet;
};

enum { BRG_DEQUE_CAPACITY = 256, BRG_ENTRY_WORDS = sizeof(struct brg_entry) / sizeof(uintptr_t) };

union brg_entry_words {
  struct brg_entry entry;
  uintptr_t words[BRG_ENTRY_WORDS];
};

/* Entries [top, bottom) are queued. Cells are atomic because a thief may read one while the owner
 * reuses it; that thief then loses the race for `top` and discards what it read. */
struct brg_deque {
  _Alignas(BRG_CACHE_LINE) _Atomic int64_t top;
  _Alignas(BRG_CACHE_LINE) _Atomic int64_t bottom;
  _Atomic uintptr_t cells[BRG_DEQUE_CAPACITY][BRG_ENTRY_WORDS];
};

/* Never too small for the owner; a hint for others. */
static inline size_t brg_deque_size(struct brg_deque *deque) {
  /* Pairs with the CAS on `top`: the thief has finished with a cell that the owner now reuses. */
  int64_t top = brg_load_acquire(&deque->top);
  int64_t size = brg_load_relaxed(&deque->bottom) - top;
  return size > 0 ? (size_t)size : 0;
}

static inline void brg_deque_read(struct brg_deque *deque, int64_t index, struct brg_entry *entry) {
  union brg_entry_words copy;
#pragma GCC unroll 8
  for (size_t i = 0; i < BRG_ENTRY_WORDS; i++) /* Relaxed: `bottom` orders the cells. */
    copy.words[i] = brg_load_relaxed(&deque->cells[(uint64_t)index % BRG_DEQUE_CAPACITY][i]);
  *entry = copy.entry;
}

/* Owner only, and only when the deque has room. */
static inline void brg_deque_push(struct brg_deque *deque, const struct brg_entry *entry) {
  union brg_entry_words copy = {*entry};
  int64_t bottom = brg_load_relaxed(&deque->bottom); /* only the owner writes it */
#pragma GCC unroll 8
  for (size_t i = 0; i < BRG_ENTRY_WORDS; i++)
    brg_store_relaxed(&deque->cells[(uint64_t)bottom % BRG_DEQUE_CAPACITY][i], copy.words[i]);
  /* Pairs with brg_deque_steal: a thief sees the cell, and all that the packet refers to. */
  brg_store_release(&deque->bottom, bottom + 1);
}

/* Owner only. */
static inline bool brg_deque_pop(struct brg_deque *deque, struct brg_entry *entry) {
  int64_t last = brg_load_relaxed(&deque->bottom) - 1;
  if (last < brg_load_relaxed(&deque->top)) return false; /* `top` only grows */
  /* Pairs with the two loads in brg_deque_steal: of two takers of one entry, one sees the other. */
  brg_store_seq_cst(&deque->bottom, last);
  int64_t top = brg_load_seq_cst(&deque->top);
  bool taken = top < last;
  if (!taken) {
    taken = top == last && brg_cas_seq_cst(&deque->top, &top, last + 1);
    brg_store_release(&deque->bottom, last + 1); /* as in brg_deque_push */
  }
  if (taken) brg_deque_read(deque, last, entry);
  return taken;
}

/* Fails if the deque is empty, or another thread took the entry first. To try again at once would
 * have a crowd of thieves queue for one cache line, and hold up the owner. */
static inline bool brg_deque_steal(struct brg_deque *deque, struct brg_entry *entry) {
  /* The loads pair with brg_deque_push and brg_deque_pop; the CAS with the other takers'. */
  int64_t top = brg_load_seq_cst(&deque->top);
  if (top >= brg_load_seq_cst(&deque->bottom)) return false;
  brg_deque_read(deque, top, entry);
  return brg_cas_seq_cst(&deque->top, &top, top + 1);
}
