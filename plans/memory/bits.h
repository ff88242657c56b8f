/* Bitmaps. Ranges are [from, to), in bits. None of this is atomic. */
#pragma once

#include "scheduler/support.h"

static inline bool brg_bits_test(const uint64_t *bits, size_t index) {
  return bits[index / 64] >> (index % 64) & 1;
}

/* The first index in the range whose bit is `value`, or else `to`. */
static inline size_t brg_bits_find(const uint64_t *bits, size_t from, size_t to, bool value) {
  uint64_t flip = value ? 0 : UINT64_MAX;
  for (; from < to; from = (from | 63) + 1) {
    uint64_t word = (bits[from / 64] ^ flip) >> (from % 64);
    if (word) return brg_min(from + (size_t)__builtin_ctzll(word), to);
  }
  return to;
}

/* One past the last index in the range whose bit is `value`, or else `from`. */
static inline size_t brg_bits_find_last(const uint64_t *bits, size_t from, size_t to, bool value) {
  uint64_t flip = value ? 0 : UINT64_MAX;
  for (; to > from; to = (to - 1) & ~(size_t)63) {
    uint64_t word = (bits[(to - 1) / 64] ^ flip) << (63 - (to - 1) % 64);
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
    bits[from / 64] = value ? bits[from / 64] | mask : bits[from / 64] & ~mask;
  }
}

static inline size_t brg_bits_count(const uint64_t *bits, size_t from, size_t to) {
  size_t count = 0;
  for (; from < to; from = (from | 63) + 1)
    count += (size_t)__builtin_popcountll(bits[from / 64] & brg_bits_mask(from, to));
  return count;
}
