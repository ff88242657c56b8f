#include "plans/spaces/cells.h"

/* The lists' heads are relaxed: the lock orders them, and a look without it is only a hint. */

size_t brg_block_free_bytes(const struct brg_block *block) {
  return block->cursor ? 0 : (brg_block_cells(block) - block->live_cells) * block->cell_bytes;
}

void brg_partial_push(struct brg_space *space, struct brg_block *block) {
  struct brg_block *_Atomic *list = &space->partial[block->kind][block->size_class];
  block->next = brg_load_relaxed(list);
  brg_store_relaxed(list, block);
  space->partial_bytes += brg_block_free_bytes(block);
}

struct brg_block *brg_partial_pop(struct brg_space *space, enum brg_kind kind, size_t size_class) {
  struct brg_block *block = brg_load_relaxed(&space->partial[kind][size_class]);
  if (!block) return NULL;
  brg_store_relaxed(&space->partial[kind][size_class], block->next);
  space->partial_bytes -= brg_block_free_bytes(block);
  return block;
}

void brg_partial_clear(struct brg_space *space, bool only_touched) {
  for (size_t kind = 0; kind < BRG_KINDS; kind++) {
    for (size_t size_class = 0; size_class < BRG_SIZE_CLASSES; size_class++) {
      struct brg_block *block =
          only_touched ? brg_load_relaxed(&space->partial[kind][size_class]) : NULL;
      while (block && block->cursor) block = block->next;
      brg_store_relaxed(&space->partial[kind][size_class], block);
    }
  }
  if (!only_touched) space->partial_bytes = 0;
}

static bool enter_block(struct brg_allocator *allocator, struct brg_arena *arena,
                        struct brg_block *block) {
  struct brg_buffer *buffer = &allocator->buffers[block->kind][block->size_class];
  size_t offset = brg_block_offset(arena, block);
  if (!brg_buffer_seek(arena, block, offset, offset + block->cursor, buffer)) return false;
  allocator->run_bytes[block->kind][block->size_class] = (uint16_t)(buffer->limit - buffer->cursor);
  brg_flag_block(arena->touched, offset / BRG_BLOCK_BYTES);
  return true;
}

static void enter_spare(struct brg_allocator *allocator, struct brg_arena *arena,
                        enum brg_kind kind, struct brg_size_class size) {
  size_t index = allocator->spare_offset / BRG_BLOCK_BYTES;
  allocator->spare_offset += BRG_BLOCK_BYTES;
  allocator->spare_bytes -= BRG_BLOCK_BYTES;
  arena->blocks[index] = (struct brg_block){
      .reciprocal = UINT32_MAX / (uint32_t)size.cell_bytes + 1,
      .cell_bytes = (uint16_t)size.cell_bytes,
      .kind = (uint8_t)kind,
      .size_class = (uint8_t)size.index,
  };
  arena->routes[index] = (uint8_t)kind;
  /* These are clear already. Writing them takes their page faults now, not in a pause. */
  arena->marks[index * BRG_BLOCK_MARK_WORDS] = arena->spare_marks[index * BRG_BLOCK_MARK_WORDS] = 0;
  brg_flag_block(arena->occupied, index);
  enter_block(allocator, arena, &arena->blocks[index]);
}

bool brg_allocator_next_spare(struct brg_allocator *allocator, struct brg_space *space,
                              enum brg_kind kind, struct brg_size_class size) {
  if (!allocator->spare_bytes || brg_load_relaxed(&space->partial[kind][size.index])) return false;
  enter_spare(allocator, &space->arena, kind, size);
  return true;
}

bool brg_allocator_next_block(struct brg_allocator *allocator, struct brg_space *space,
                              enum brg_kind kind, struct brg_size_class size, size_t batch,
                              enum brg_effort effort) {
  for (struct brg_block *block; (block = brg_partial_pop(space, kind, size.index));)
    if (enter_block(allocator, &space->arena, block)) return true;
  if (!allocator->spare_bytes) {
    struct brg_run run = brg_pages_take_blocks(&space->pages, batch, effort);
    if (!run.bytes) return false;
    allocator->spare_offset = run.offset;
    allocator->spare_bytes = run.bytes;
  }
  enter_spare(allocator, &space->arena, kind, size);
  return true;
}

void brg_allocator_retire(struct brg_allocator *allocator, struct brg_space *space) {
  struct brg_arena *arena = &space->arena;
  for (size_t kind = 0; kind < BRG_KINDS; kind++) {
    for (size_t size_class = 0; size_class < BRG_SIZE_CLASSES; size_class++) {
      struct brg_buffer *buffer = &allocator->buffers[kind][size_class];
      if (!buffer->limit) continue;
      struct brg_block *block = brg_block_at(arena, brg_offset_of(arena, buffer->limit) - 1);
      /* Never 0: whoever fills a buffer takes a cell from it. */
      block->cursor =
          (uint16_t)(brg_offset_of(arena, buffer->cursor) - brg_block_offset(arena, block));
      brg_partial_push(space, block);
      allocator->consumed +=
          allocator->run_bytes[kind][size_class] - (size_t)(buffer->limit - buffer->cursor);
      *buffer = (struct brg_buffer){0};
    }
  }
  if (allocator->spare_bytes)
    brg_pages_free(&space->pages, allocator->spare_offset, allocator->spare_bytes);
  allocator->spare_bytes = 0;
}
