/* Fills one thread's buffers from the space, in either layout. Mutators and copy contexts each have
 * an allocator. Whoever has a buffer filled takes at least one cell from it. */
#pragma once

#include "plans/spaces/cells.h"
#include "plans/spaces/lines.h"
#include "plans/spaces/space.h"

struct brg_allocator {
  /* By kind and class. A buffer of cells holds the block that lies just below its limit. */
  struct brg_buffer (*buffers)[BRG_SIZE_CLASSES];
  uint64_t consumed;                /* bytes of finished runs; the owner resets it */
  uint64_t kinds;                   /* a bit for each that it has had a block of */
  size_t spare_offset, spare_bytes; /* empty blocks, taken ahead of need */

  /* The owner's choices. */
  uint64_t *born_marks; /* if set, a block's free cells are marked there while it is held */
  size_t run_limit;     /* if not 0, a run has this many bytes, rounded up to a cell */
  bool young_only;      /* keeps out of blocks with old objects while there are others */

  struct brg_region regions[BRG_KINDS][2]; /* of lines: for objects up to a line, and larger */
  /* Of cells: what follows each buffer in its block. It is found a run early, so that its memory
   * can be fetched and the search is not waited for. */
  struct brg_gap next[BRG_KINDS][BRG_SIZE_CLASSES];
  /* Each buffer's length when it was last counted. */
  uint16_t run_bytes[BRG_KINDS][BRG_SIZE_CLASSES];
};

/* What is left of refilling a buffer, where the layout is lines or the owner has made a choice. */
bool brg_allocator_next_lines(struct brg_allocator *allocator, struct brg_arena *arena,
                              enum brg_kind kind, struct brg_size_class size);
void brg_allocator_limit_run(const struct brg_allocator *allocator, struct brg_buffer *buffer,
                             size_t cell_bytes);

static inline void brg_allocator_note_run(struct brg_allocator *allocator, enum brg_kind kind,
                                          struct brg_size_class size) {
  struct brg_buffer *buffer = &allocator->buffers[kind][size.index];
  if (BRG_UNLIKELY(allocator->run_limit))
    brg_allocator_limit_run(allocator, buffer, size.cell_bytes);
  allocator->consumed += allocator->run_bytes[kind][size.index];
  allocator->run_bytes[kind][size.index] = (uint16_t)(buffer->limit - buffer->cursor);
}

/* Moves the buffer to its `next` run, in the block at `block_offset`. If that is empty, the block
 * is used up and the buffer gives it up. */
static inline bool brg_allocator_enter_gap(struct brg_allocator *allocator, struct brg_arena *arena,
                                           enum brg_kind kind, struct brg_size_class size,
                                           size_t block_offset) {
  struct brg_buffer *buffer = &allocator->buffers[kind][size.index];
  struct brg_gap *next = &allocator->next[kind][size.index];
  char *block = arena->base + block_offset;
  if (BRG_UNLIKELY(next->from == next->to)) {
    brg_block_at(arena, block_offset)->cursor = next->to;
    *buffer = (struct brg_buffer){0};
    brg_allocator_note_run(allocator, kind, size);
    return false;
  }
  *buffer = (struct brg_buffer){block + next->from, block + next->to};
  brg_allocator_note_run(allocator, kind, size);
  *next = brg_cells_find(arena, block_offset, brg_offset_of(arena, buffer->limit));
  brg_prefetch_gap(block, *next);
  return true;
}

/* Refills an empty buffer from the block that it has. If that is used up, gives it up and fails. */
static inline bool brg_allocator_next_run(struct brg_allocator *allocator, struct brg_arena *arena,
                                          enum brg_kind kind, struct brg_size_class size) {
  if (BRG_UNLIKELY(arena->has_lines)) return brg_allocator_next_lines(allocator, arena, kind, size);
  const char *limit = allocator->buffers[kind][size.index].limit;
  return limit &&
         brg_allocator_enter_gap(allocator, arena, kind, size,
                                 brg_round_down(brg_offset_of(arena, limit) - 1, BRG_BLOCK_BYTES));
}

/* After that has failed: refills it from one of the allocator's spare blocks, without the lock.
 * Fails if there is none, or if a partly filled block should be used first. */
bool brg_allocator_next_spare(struct brg_allocator *allocator, struct brg_space *space,
                              enum brg_kind kind, struct brg_size_class size);

/* With the lock: refills it from any block. If it takes empty ones, it takes up to `batch`. */
bool brg_allocator_next_block(struct brg_allocator *allocator, struct brg_space *space,
                              enum brg_kind kind, struct brg_size_class size, size_t batch,
                              enum brg_effort effort);

/* Brings `consumed` up to the last cell taken. */
void brg_allocator_count(struct brg_allocator *allocator);

/* With the lock: gives back all that the allocator holds. */
void brg_allocator_retire(struct brg_allocator *allocator, struct brg_space *space);

/* Takes a cell from a buffer that has one. */
static inline brg_ref brg_buffer_take(struct brg_buffer *buffer, size_t cell_bytes) {
  char *cell = buffer->cursor;
  buffer->cursor = cell + cell_bytes;
  return (brg_ref)(void *)cell;
}
