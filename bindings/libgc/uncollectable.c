#include "bindings/libgc/uncollectable.h"

#include <stdatomic.h>

#include "bindings/libgc/start.h"
#include "bindings/libgc/vector.h"

enum { LEVELS = 3, FAN_OUT = 64 };

/* The first level has a bit for each granule of the heap. Each other has one for each word of the
 * level below, set if that may have any; so a visit costs what the objects do, not what the heap
 * does. Relaxed throughout: a pause orders the changes before the visit. */
static _Atomic uint64_t *levels[LEVELS];
static _Atomic size_t top_words; /* those of the last level that have been used */

static uint64_t bit(size_t index) { return UINT64_C(1) << index % FAN_OUT; }

void uncollectable_start(void) {
  size_t words = atlas.span / BRG_GRANULE;
  for (size_t level = 0; level < LEVELS; level++) {
    words = words / FAN_OUT + 1;
    levels[level] = map_zeroes(words * sizeof(uint64_t));
  }
}

static size_t granule_of(void *object) { return ((uintptr_t)object - atlas.base) / BRG_GRANULE; }

void uncollectable_add(void *object) {
  size_t index = granule_of(object);
  for (size_t level = 0; level < LEVELS; level++, index /= FAN_OUT) {
    _Atomic uint64_t *word = &levels[level][index / FAN_OUT];
    if (atomic_load_explicit(word, memory_order_relaxed) & bit(index)) return;
    atomic_fetch_or_explicit(word, bit(index), memory_order_relaxed);
  }
  size_t seen = top_words;
  while (seen <= index && !atomic_compare_exchange_weak(&top_words, &seen, index + 1)) {
  }
}

void uncollectable_remove(void *object) {
  size_t index = granule_of(object);
  atomic_fetch_and_explicit(&levels[0][index / FAN_OUT], ~bit(index), memory_order_relaxed);
}

/* Returns whether any object is under the word, and clears the bits that have none. */
static bool visit_word_at(struct brg_visitor *visitor, size_t level, size_t word) {
  uint64_t bits = atomic_load_explicit(&levels[level][word], memory_order_relaxed), kept = bits;
  for (uint64_t rest = bits; rest; rest &= rest - 1) {
    size_t index = word * FAN_OUT + (size_t)__builtin_ctzll(rest);
    if (level == 0)
      brg_visit_ref(visitor, NULL, (brg_ref)(atlas.base + index * BRG_GRANULE));
    else if (!visit_word_at(visitor, level - 1, index))
      kept &= ~bit(index);
  }
  if (kept != bits) atomic_store_explicit(&levels[level][word], kept, memory_order_relaxed);
  return kept != 0;
}

void uncollectable_visit(struct brg_visitor *visitor) {
  for (size_t word = 0; word < top_words; word++) visit_word_at(visitor, LEVELS - 1, word);
}
