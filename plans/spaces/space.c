#include "plans/spaces/space.h"

#include "plans/spaces/cells.h"
#include "plans/spaces/large.h"

struct brg_extent brg_space_find(const struct brg_space *space, size_t offset) {
  const struct brg_arena *arena = &space->arena;
  if (offset / BRG_PAGE_BYTES >= space->pages.frontier) return (struct brg_extent){0};
  const struct brg_block *block = brg_block_at(arena, offset);
  if (!block->cell_bytes) return brg_large_find(arena, offset);
  size_t cell = brg_cell_start(block, offset);
  bool is_object = cell % BRG_BLOCK_BYTES < block->cursor || brg_is_marked(arena->marks, cell);
  return (struct brg_extent){cell, is_object ? block->cell_bytes : 0, block->kind};
}
