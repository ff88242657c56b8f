/* Bitmaps. Ranges are [from, to), in bits. Words are read and written whole, relaxed, so others may
 * read beside one writer; nothing here orders memory. */
#pragma once

#include "scheduler/support.h"

static inline uint64_t brg_bits_word(const uint64_t *bits, size_t index) {
  return __atomic_load_n(&bits[index / 64], __ATOMIC_RELAXED);
}

static inline bool brg_bits_test(const uint64_t *bits, size_t index) {
  return brg_bits_word(bits, index) >> (index % 64) & 1;
}

/* The 64 bits from `index` on. It reads the next word too. */
static inline uint64_t brg_bits_window(const uint64_t *bits, size_t index) {
  return brg_bits_word(bits, index) >> (index % 64) | brg_bits_word(bits, index + 64)
                                                          << 1 << (63 - index % 64);
}

/* The first index in the range whose bit is `value`, or else `to`. */
static inline size_t brg_bits_find(const uint64_t *bits, size_t from, size_t to, bool value) {
  uint64_t flip = value ? 0 : UINT64_MAX;
  for (; from < to; from = (from | 63) + 1) {
    uint64_t word = (brg_bits_word(bits, from) ^ flip) >> (from % 64);
    if (word) return brg_min(from + (size_t)__builtin_ctzll(word), to);
  }
  return to;
}

/* One past the last index in the range whose bit is `value`, or else `from`. */
static inline size_t brg_bits_find_last(const uint64_t *bits, size_t from, size_t to, bool value) {
  uint64_t flip = value ? 0 : UINT64_MAX;
  for (; to > from; to = (to - 1) & ~(size_t)63) {
    uint64_t word = (brg_bits_word(bits, to - 1) ^ flip) << (63 - (to - 1) % 64);
    if (word) return brg_max(to - (size_t)__builtin_clzll(word), from);
  }
  return from;
}

/* The bits of the range that lie in the word of `from`. */
static inline uint64_t brg_bits_mask(size_t from, size_t to) {
  uint64_t mask = UINT64_MAX << (from % 64);
  return to / 64 == from / 64 ? mask & (brg_bit(to) - 1) : mask;
}

static inline void brg_bits_fill(uint64_t *bits, size_t from, size_t to, bool value) {
  for (; from < to; from = (from | 63) + 1) {
    uint64_t mask = brg_bits_mask(from, to);
    uint64_t word = brg_bits_word(bits, from);
    __atomic_store_n(&bits[from / 64], value ? word | mask : word & ~mask, __ATOMIC_RELAXED);
  }
}

static inline void brg_bits_clear_words(uint64_t *bits, size_t from_word, size_t to_word) {
  for (size_t word = from_word; word < to_word; word++)
    __atomic_store_n(&bits[word], 0, __ATOMIC_RELAXED);
}

/* Bit 0, and every `step` after it. */
static inline uint64_t brg_bits_pattern(size_t step) {
  uint64_t pattern = 1;
  for (size_t width = step; width < 64; width *= 2) pattern |= pattern << width;
  return pattern;
}

/* Sets the bit at `from` and every `step` after it. */
static inline void brg_bits_stripe(uint64_t *bits, size_t from, size_t to, size_t step) {
  uint64_t pattern = brg_bits_pattern(step);
  while (from < to) {
    uint64_t mask = pattern << (from % 64) & brg_bits_mask(from, to);
    __atomic_store_n(&bits[from / 64], brg_bits_word(bits, from) | mask, __ATOMIC_RELAXED);
    from += (size_t)__builtin_popcountll(mask) * step;
  }
}

static inline size_t brg_bits_count(const uint64_t *bits, size_t from, size_t to) {
  size_t count = 0;
  for (; from < to; from = (from | 63) + 1)
    count += (size_t)__builtin_popcountll(bits[from / 64] & brg_bits_mask(from, to));
  return count;
}
