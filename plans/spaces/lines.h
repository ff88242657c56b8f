/* The line layout: a block holds objects of any size, and is reused by the line. To the lists of
 * blocks it looks like a block of line-sized cells.
 *
 * An allocator bumps through the free lines, carving short runs off them for each size class.
 * Carving sets a bit in `starts` at each boundary, so an object's size is the distance to the next,
 * and the binding is never asked. A stretch that is passed over begins with a filler, and is no
 * object. */
#pragma once

#include <brigade/mutator.h>

#include "plans/memory/arena.h"

enum { BRG_LINE_BYTES = 256, BRG_BLOCK_LINES = BRG_BLOCK_BYTES / BRG_LINE_BYTES };

/* Free lines that an allocator holds, as offsets. Zeroes are none. */
struct brg_region {
  struct brg_block *block;
  size_t cursor, limit;
};

/* Fills the buffer with at most `most_bytes` of cells, but at least one. If the region's block has
 * no room for one, the region gives it up. */
bool brg_lines_carve(struct brg_arena *arena, struct brg_region *region, size_t cell_bytes,
                     size_t most_bytes, struct brg_buffer *buffer);

/* Whether a block that no allocator holds has free lines enough, in a row. */
bool brg_lines_have_room(const struct brg_block *block, size_t bytes);

/* Makes a filler of the offsets [from, to), which were carved and not used. */
void brg_lines_discard(struct brg_arena *arena, size_t from, size_t to);

/* Gives up the region's block, which it returns; another allocator can go on from there. */
struct brg_block *brg_lines_leave(struct brg_arena *arena, struct brg_region *region);

/* The boundaries around `offset`. */
static inline size_t brg_lines_start(const struct brg_arena *arena, size_t offset) {
  size_t first = offset / BRG_BLOCK_BYTES * BRG_BLOCK_GRANULES;
  return (brg_bits_find_last(arena->starts, first + 1, offset / BRG_GRANULE + 1, true) - 1) *
         BRG_GRANULE;
}

static inline size_t brg_lines_end(const struct brg_arena *arena, size_t offset) {
  size_t end = (offset / BRG_BLOCK_BYTES + 1) * BRG_BLOCK_GRANULES;
  return brg_bits_find(arena->starts, offset / BRG_GRANULE + 1, end, true) * BRG_GRANULE;
}

/* Whether the boundary at `start` begins an object allocated since the last census. */
bool brg_lines_is_new_object(const struct brg_arena *arena, size_t start);

/* Counts the granules of a block's objects that have a bit in `marks`, and flags their lines. */
size_t brg_lines_measure(const uint64_t *starts, const uint64_t *marks,
                         uint64_t lines[BRG_BLOCK_LINES / 64]);
