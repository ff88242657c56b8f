/* The cell layout: a block holds one size class. An allocator bumps through the runs of cells that
 * the last trace left unmarked, so there are no free lists and nothing sweeps objects. */
#pragma once

#include <brigade/mutator.h>

#include "plans/memory/arena.h"

static inline size_t brg_block_cells(const struct brg_block *block) {
  return (size_t)BRG_BLOCK_BYTES * block->reciprocal >> 32;
}

static inline struct brg_shape brg_block_shape(const struct brg_block *block) {
  return (struct brg_shape){block->reciprocal, block->cell_bytes, block->kind};
}

/* The start of the cell that holds `offset`. */
static inline size_t brg_cell_start(const struct brg_block *block, size_t offset) {
  return brg_shape_cell(brg_block_shape(block), offset);
}

/* In a pause: whether the cell that starts at this offset holds an object. */
static inline bool brg_cell_is_object(const struct brg_arena *arena, const struct brg_block *block,
                                      size_t start) {
  return start % BRG_BLOCK_BYTES < block->cursor || brg_is_marked(arena->marks, start);
}

/* A run of free cells, in bytes from the start of their block. */
struct brg_gap {
  uint16_t from, to;
};

/* The block's first run from the offset `from` on. If there is none, an empty one at its end. */
static inline struct brg_gap brg_cells_find(const struct brg_arena *arena, size_t block_offset,
                                            size_t from) {
  const struct brg_block *block = brg_block_at(arena, block_offset);
  const uint64_t *marks = &arena->marks[block_offset / BRG_MARK_WORD_BYTES];
  size_t step = block->cell_bytes / BRG_GRANULE, last = brg_block_cells(block) * step;
  size_t start = (from - block_offset) / BRG_GRANULE, end = last;
  if (block->live_cells > 0) {
    /* Runs are short and uneven in an old block, so the usual case takes no branch. */
    uint64_t free = 0;
    while (start < last && !(free = block->cell_starts & ~brg_bits_window(marks, start)))
      start += (size_t)__builtin_popcountll(block->cell_starts) * step;
    start = brg_min(start + (size_t)__builtin_ctzll(free | brg_bit(63)), last);
    uint64_t live = brg_bits_window(marks, start);
    end = live ? brg_min(start + (size_t)__builtin_ctzll(live), last)
               : brg_bits_find(marks, start + 64, last, true);
  }
  return (struct brg_gap){(uint16_t)(start * BRG_GRANULE), (uint16_t)(end * BRG_GRANULE)};
}

/* A loop's end is hard to predict, so short runs go without one. */
static inline void brg_prefetch_gap(const char *block, struct brg_gap gap) {
  enum { LONG_BYTES = 512, MOST_BYTES = 4096, STRIDE = 4 * BRG_CACHE_LINE };
  const char *first = block + gap.from;
  size_t bytes = brg_min((size_t)(gap.to - gap.from), MOST_BYTES);
  brg_prefetch(first);
  brg_prefetch(first + BRG_CACHE_LINE);
  if (bytes < LONG_BYTES) return;
  for (size_t done = 0; done < bytes; done += STRIDE)
#pragma GCC unroll 4
    for (size_t line = 0; line < STRIDE; line += BRG_CACHE_LINE) brg_prefetch(first + done + line);
}
