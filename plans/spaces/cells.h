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

/* Points the buffer at the block's first free run from the offset `from` on. If there is none, the
 * block is used up and the buffer gives it up. */
static inline bool brg_cells_seek(const struct brg_arena *arena, size_t block_offset, size_t from,
                                  struct brg_buffer *buffer) {
  struct brg_block *block = brg_block_at(arena, block_offset);
  size_t step = block->cell_bytes / BRG_GRANULE, granules = brg_block_cells(block) * step;
  size_t granule = from / BRG_GRANULE, end = block_offset / BRG_GRANULE + granules;
  if (block->live_cells > 0) {
    /* Runs are short and uneven in an old block, so the usual case takes no branch. */
    uint64_t free = 0;
    while (granule < end && !(free = block->cell_starts & ~brg_bits_window(arena->marks, granule)))
      granule += (size_t)__builtin_popcountll(block->cell_starts) * step;
    granule += (size_t)__builtin_ctzll(free | UINT64_C(1) << 63);
    uint64_t live = brg_bits_window(arena->marks, granule);
    end = live ? brg_min(granule + (size_t)__builtin_ctzll(live), end)
               : brg_bits_find(arena->marks, granule + 64, end, true);
  }
  if (granule >= end) {
    block->cursor = (uint16_t)(granules * BRG_GRANULE);
    *buffer = (struct brg_buffer){0};
    return false;
  }
  *buffer =
      (struct brg_buffer){arena->base + granule * BRG_GRANULE, arena->base + end * BRG_GRANULE};
  return true;
}
