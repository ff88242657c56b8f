#include "plans/spaces/allocator.h"

#include <string.h>

#include "plans/spaces/partial.h"

enum { BLOCKS_TO_TRY = 32 };

static struct brg_region *region_for(struct brg_allocator *allocator, enum brg_kind kind,
                                     struct brg_size_class size) {
  return &allocator->regions[kind][size.cell_bytes > BRG_LINE_BYTES];
}

bool brg_allocator_next_lines(struct brg_allocator *allocator, struct brg_arena *arena,
                              enum brg_kind kind, struct brg_size_class size) {
  size_t most_bytes = allocator->run_limit ? allocator->run_limit : SIZE_MAX;
  bool found = brg_lines_carve(arena, region_for(allocator, kind, size), size.cell_bytes,
                               most_bytes, &allocator->buffers[kind][size.index]);
  brg_allocator_note_run(allocator, kind, size);
  return found;
}

void brg_allocator_limit_run(const struct brg_allocator *allocator, struct brg_buffer *buffer,
                             size_t cell_bytes) {
  if (allocator->run_limit < (size_t)(buffer->limit - buffer->cursor))
    buffer->limit = buffer->cursor + brg_round_up(allocator->run_limit, cell_bytes);
}

/* Sets or clears, in `born_marks`, the block's free cells from the offset `from` on. Relaxed: no
 * reference leads to them yet, so nobody reads their marks. */
static void mark_free_cells(uint64_t *born_marks, const struct brg_arena *arena,
                            const struct brg_block *block, size_t from, bool value) {
  size_t step = block->cell_bytes / BRG_GRANULE;
  size_t end = brg_block_offset(arena, block) / BRG_GRANULE + brg_block_cells(block) * step;

  for (size_t bit = from / BRG_GRANULE; bit < end;) {
    uint64_t cells = block->cell_starts << (bit % 64) & brg_bits_mask(bit, end);
    uint64_t free = cells & ~brg_bits_word(arena->marks, bit);
    if (!block->live_cells && !block->cursor && value) /* no marker comes to an empty block */
      __atomic_store_n(&born_marks[bit / 64], free, __ATOMIC_RELAXED);
    else if (value)
      __atomic_fetch_or(&born_marks[bit / 64], free, __ATOMIC_RELAXED);
    else
      __atomic_fetch_and(&born_marks[bit / 64], ~free, __ATOMIC_RELAXED);
    bit += (size_t)__builtin_popcountll(cells) * step;
  }
}

static bool enter_block(struct brg_allocator *allocator, struct brg_arena *arena,
                        struct brg_block *block, struct brg_size_class size) {
  size_t offset = brg_block_offset(arena, block), from = offset + block->cursor;
  brg_flag_block(arena->touched, offset / BRG_BLOCK_BYTES);
  allocator->kinds |= brg_bit(block->kind);
  if (arena->has_lines) {
    *region_for(allocator, block->kind, size) = (struct brg_region){block, from, from};
    return brg_allocator_next_lines(allocator, arena, block->kind, size);
  }
  if (allocator->born_marks) mark_free_cells(allocator->born_marks, arena, block, from, true);
  allocator->next[block->kind][size.index] = brg_cells_find(arena, offset, from);
  return brg_allocator_enter_gap(allocator, arena, block->kind, size, offset);
}

/* The class of the blocks that hold objects of this size. */
static struct brg_size_class block_class(const struct brg_arena *arena,
                                         struct brg_size_class size) {
  return arena->has_lines ? (struct brg_size_class){0, BRG_LINE_BYTES} : size;
}

static bool enter_spare(struct brg_allocator *allocator, struct brg_arena *arena,
                        enum brg_kind kind, struct brg_size_class size) {
  if (!allocator->spare_bytes) return false;
  size_t index = allocator->spare_offset / BRG_BLOCK_BYTES;
  allocator->spare_offset += BRG_BLOCK_BYTES;
  allocator->spare_bytes -= BRG_BLOCK_BYTES;
  struct brg_size_class cells = block_class(arena, size);
  arena->blocks[index] = (struct brg_block){
      .reciprocal = UINT32_MAX / (uint32_t)cells.cell_bytes + 1,
      .cell_bytes = (uint16_t)cells.cell_bytes,
      .cell_starts = brg_bits_pattern(cells.cell_bytes / BRG_GRANULE),
      .kind = (uint8_t)kind,
      .size_class = (uint8_t)cells.index,
  };
  arena->routes[index] = brg_route_of(kind);
  if (!arena->has_lines) arena->shapes[index] = brg_block_shape(&arena->blocks[index]);
  /* These hold no marks. Writing them takes their page faults now, not in a pause. */
  size_t word = index * BRG_BLOCK_MARK_WORDS;
  brg_bits_clear_words(arena->marks, word, word + 1);
  brg_bits_clear_words(arena->spare_marks, word, word + 1);
  if (arena->has_second_marks) brg_bits_clear_words(arena->second_marks, word, word + 1);
  brg_flag_block(arena->occupied, index);
  return enter_block(allocator, arena, &arena->blocks[index], size);
}

/* An object of several lines would pass over, and so waste, most holes. */
static bool prefers_empty_blocks(const struct brg_arena *arena, struct brg_size_class size) {
  return arena->has_lines && size.cell_bytes > BRG_LINE_BYTES;
}

/* Relaxed, as in partial.c. */
static struct brg_block *first_partial(struct brg_space *space, enum brg_kind kind,
                                       struct brg_size_class size) {
  return brg_load_relaxed(&space->partial[kind][block_class(&space->arena, size).index]);
}

bool brg_allocator_next_spare(struct brg_allocator *allocator, struct brg_space *space,
                              enum brg_kind kind, struct brg_size_class size) {
  return (allocator->young_only || prefers_empty_blocks(&space->arena, size) ||
          !first_partial(space, kind, size)) &&
         enter_spare(allocator, &space->arena, kind, size);
}

/* With `young_only`, it stops at the first block that has old objects. */
static bool enter_partial(struct brg_allocator *allocator, struct brg_space *space,
                          enum brg_kind kind, struct brg_size_class size, bool young_only) {
  /* A block with no hole for the object stays on the list, for smaller ones and for evacuation. */
  struct brg_block *block, *passed[BLOCKS_TO_TRY];
  size_t count = 0;
  bool found = false;
  while (!found && count < BLOCKS_TO_TRY && (block = first_partial(space, kind, size)) &&
         !(young_only && block->live_cells)) {
    brg_partial_pop(space, kind, block->size_class);
    if (prefers_empty_blocks(&space->arena, size) && !brg_lines_have_room(block, size.cell_bytes))
      passed[count++] = block;
    else
      found = enter_block(allocator, &space->arena, block, size);
  }
  while (count > 0) brg_partial_push(space, passed[--count]);
  if ((block = first_partial(space, kind, size)))
    brg_prefetch_block(&space->arena, brg_block_index(&space->arena, block));
  return found;
}

bool brg_allocator_next_block(struct brg_allocator *allocator, struct brg_space *space,
                              enum brg_kind kind, struct brg_size_class size, size_t batch,
                              enum brg_effort effort) {
  bool choosy = allocator->young_only || prefers_empty_blocks(&space->arena, size);
  if (enter_partial(allocator, space, kind, size, choosy)) return true;
  if (!allocator->spare_bytes) {
    struct brg_run run = brg_pages_take_blocks(&space->pages, batch, effort);
    allocator->spare_offset = run.offset;
    allocator->spare_bytes = run.bytes;
  }
  return enter_spare(allocator, &space->arena, kind, size) ||
         (choosy && effort != BRG_EFFORT_CHEAP &&
          enter_partial(allocator, space, kind, size, false));
}

void brg_allocator_count(struct brg_allocator *allocator) {
  /* Each end of a ramp-up comes here, and most classes are idle. */
  enum { IDLE_GROUP = 8 };
  static const uint16_t idle[IDLE_GROUP];
  BRG_FOR_EACH_BIT (kind, allocator->kinds) {
    for (size_t size_class = 0; size_class < BRG_SIZE_CLASSES; size_class++) {
      uint16_t *run_bytes = &allocator->run_bytes[kind][size_class];
      if (size_class % IDLE_GROUP == 0 && size_class + IDLE_GROUP <= BRG_SIZE_CLASSES &&
          memcmp(run_bytes, idle, sizeof idle) == 0)
        size_class += IDLE_GROUP - 1;
      if (!*run_bytes) continue;
      const struct brg_buffer *buffer = &allocator->buffers[kind][size_class];
      uint16_t left = (uint16_t)(buffer->limit - buffer->cursor);
      allocator->consumed += (uint64_t)(*run_bytes - left);
      *run_bytes = left;
    }
  }
}

static void retire_buffer(const struct brg_allocator *allocator, struct brg_space *space,
                          const struct brg_buffer *buffer) {
  struct brg_arena *arena = &space->arena;
  size_t from = brg_offset_of(arena, buffer->cursor), to = brg_offset_of(arena, buffer->limit);
  if (arena->has_lines) {
    brg_lines_discard(arena, from, to);
    return;
  }
  struct brg_block *block = brg_block_at(arena, to - 1);
  block->cursor = (uint16_t)(from - brg_block_offset(arena, block));
  brg_partial_push(space, block);
  if (allocator->born_marks) mark_free_cells(allocator->born_marks, arena, block, from, false);
}

void brg_allocator_retire(struct brg_allocator *allocator, struct brg_space *space) {
  brg_allocator_count(allocator);
  BRG_FOR_EACH_BIT (kind, allocator->kinds) {
    for (size_t size_class = 0; size_class < BRG_SIZE_CLASSES; size_class++) {
      struct brg_buffer *buffer = &allocator->buffers[kind][size_class];
      if (!buffer->limit) continue;
      retire_buffer(allocator, space, buffer);
      *buffer = (struct brg_buffer){0};
      allocator->run_bytes[kind][size_class] = 0;
    }
    for (size_t i = 0; i < BRG_COUNT_OF(allocator->regions[kind]); i++) {
      struct brg_block *block = brg_lines_leave(&space->arena, &allocator->regions[kind][i]);
      if (block) brg_partial_push(space, block);
    }
  }
  if (allocator->spare_bytes)
    brg_pages_free(&space->pages, allocator->spare_offset, allocator->spare_bytes);
  allocator->spare_bytes = 0;
}
