/* Small objects. An allocator bumps through the runs of cells that the last trace left unmarked, so
 * there are no free lists and nothing sweeps objects. Mutators and copy contexts each have one. */
#pragma once

#include <brigade/mutator.h>

#include "plans/spaces/space.h"

struct brg_allocator {
  struct brg_buffer (
      *buffers)[BRG_SIZE_CLASSES]; /* a buffer's block is the one just below its limit */
  uint16_t run_bytes[BRG_KINDS][BRG_SIZE_CLASSES]; /* each buffer's length when it was filled */
  size_t spare_offset, spare_bytes;                /* empty blocks, taken ahead of need */
  uint64_t consumed;                               /* bytes of finished runs; the owner resets it */
};

static inline size_t brg_block_cells(const struct brg_block *block) {
  return (size_t)BRG_BLOCK_BYTES * block->reciprocal >> 32;
}

/* The start of the cell that holds `offset`. */
static inline size_t brg_cell_start(const struct brg_block *block, size_t offset) {
  size_t within = offset % BRG_BLOCK_BYTES;
  return offset - within + (within * block->reciprocal >> 32) * block->cell_bytes;
}

/* Points the buffer at the block's first free run from the offset `from` on, if there is one. */
static inline bool brg_buffer_seek(const struct brg_arena *arena, const struct brg_block *block,
                                   size_t block_offset, size_t from, struct brg_buffer *buffer) {
  size_t step = block->cell_bytes / BRG_GRANULE;
  size_t granule = from / BRG_GRANULE,
         end = block_offset / BRG_GRANULE + brg_block_cells(block) * step;
  if (block->live_cells > 0) {
    while (granule < end && brg_bits_test(arena->marks, granule)) granule += step;
    end = brg_bits_find(arena->marks, granule, end, true);
  }
  if (granule >= end) return false;
  *buffer =
      (struct brg_buffer){arena->base + granule * BRG_GRANULE, arena->base + end * BRG_GRANULE};
  return true;
}

/* Refills an empty buffer from the block that it has. If that is used up, gives it up and fails. */
static inline bool brg_allocator_next_run(struct brg_allocator *allocator,
                                          const struct brg_arena *arena, enum brg_kind kind,
                                          size_t size_class) {
  struct brg_buffer *buffer = &allocator->buffers[kind][size_class];
  if (!buffer->limit) return false;
  size_t from = brg_offset_of(arena, buffer->limit),
         block_offset = brg_round_down(from - 1, BRG_BLOCK_BYTES);
  struct brg_block *block = brg_block_at(arena, block_offset);
  bool found = brg_buffer_seek(arena, block, block_offset, from, buffer);
  if (!found) {
    block->cursor = (uint16_t)(brg_block_cells(block) * block->cell_bytes);
    *buffer = (struct brg_buffer){0};
  }
  allocator->consumed += allocator->run_bytes[kind][size_class];
  allocator->run_bytes[kind][size_class] = (uint16_t)(buffer->limit - buffer->cursor);
  return found;
}

/* Gives a buffer that has no block one of the allocator's spare ones, without the lock. Fails if
 * there is none, or if a partly filled block should be used first. */
bool brg_allocator_next_spare(struct brg_allocator *allocator, struct brg_space *space,
                              enum brg_kind kind, struct brg_size_class size);

/* With the lock: gives such a buffer any block. If it takes empty ones, it takes up to `batch`. */
bool brg_allocator_next_block(struct brg_allocator *allocator, struct brg_space *space,
                              enum brg_kind kind, struct brg_size_class size, size_t batch,
                              enum brg_effort effort);

/* With the lock: gives back all that the allocator holds. */
void brg_allocator_retire(struct brg_allocator *allocator, struct brg_space *space);

/* Takes a cell from a buffer that has one. */
static inline brg_ref brg_buffer_take(struct brg_buffer *buffer, size_t cell_bytes) {
  char *cell = buffer->cursor;
  buffer->cursor = cell + cell_bytes;
  return (brg_ref)(void *)cell;
}

/* With the lock: the lists of blocks with free cells. A block is counted as having the free cells
 * of its last census, or none if it has been allocated in since. */
size_t brg_block_free_bytes(const struct brg_block *block);
void brg_partial_push(struct brg_space *space, struct brg_block *block);
struct brg_block *brg_partial_pop(struct brg_space *space, enum brg_kind kind, size_t size_class);
/* Takes off the lists every block, or only those that have been allocated in. */
void brg_partial_clear(struct brg_space *space, bool only_touched);
