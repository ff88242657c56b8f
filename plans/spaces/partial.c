#include "plans/spaces/partial.h"

#include "plans/spaces/cells.h"

/* The lists' heads are relaxed: the lock orders them, and a look without it is only a hint. */

size_t brg_block_free_bytes(const struct brg_block *block) {
  return block->cursor ? 0 : (brg_block_cells(block) - block->live_cells) * block->cell_bytes;
}

void brg_partial_push(struct brg_space *space, struct brg_block *block) {
  struct brg_block *_Atomic *list = &space->partial[block->kind][block->size_class];
  block->next = brg_load_relaxed(list);
  brg_store_relaxed(list, block);
  space->partial_kinds |= brg_bit(block->kind);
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
  BRG_FOR_EACH_BIT (kind, space->partial_kinds) {
    for (size_t size_class = 0; size_class < BRG_SIZE_CLASSES; size_class++) {
      struct brg_block *block =
          only_touched ? brg_load_relaxed(&space->partial[kind][size_class]) : NULL;
      while (block && block->cursor) block = block->next;
      brg_store_relaxed(&space->partial[kind][size_class], block);
    }
  }
  if (!only_touched) space->partial_bytes = 0;
}
