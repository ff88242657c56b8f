#include "plans/spaces/space.h"

#include "plans/spaces/cells.h"
#include "plans/spaces/large.h"
#include "plans/spaces/lines.h"

struct brg_extent brg_space_extent(const struct brg_arena *arena, size_t offset) {
  const struct brg_block *block = brg_block_at(arena, offset);
  if (!block->cell_bytes) return brg_large_at(arena, offset);
  return (struct brg_extent){
      offset, arena->has_lines ? brg_lines_end(arena, offset) - offset : block->cell_bytes,
      block->kind};
}

struct brg_extent brg_space_find(const struct brg_space *space, size_t offset) {
  const struct brg_arena *arena = &space->arena;
  const struct brg_block *block = brg_block_at(arena, offset);
  if (!block->cell_bytes) return brg_large_find(arena, offset);
  size_t start = arena->has_lines ? brg_lines_start(arena, offset) : brg_cell_start(block, offset);
  bool is_object = arena->has_lines
                       ? brg_is_marked(arena->marks, start) || brg_lines_is_new_object(arena, start)
                       : brg_cell_is_object(arena, block, start);
  return is_object ? brg_space_extent(arena, start) : (struct brg_extent){0};
}

void brg_space_list_new(struct brg_space *space, size_t word) {
  struct brg_arena *arena = &space->arena;
  /* Relaxed: the pause orders it. */
  BRG_FOR_EACH_BIT (bit, brg_load_relaxed(&arena->touched[word])) {
    const struct brg_block *block = &arena->blocks[word * 64 + bit];
    size_t offset = brg_block_offset(arena, block);
    if (block->cell_bytes)
      brg_bits_stripe(arena->marks, offset / BRG_GRANULE, (offset + block->cursor) / BRG_GRANULE,
                      block->cell_bytes / BRG_GRANULE);
    BRG_FOR_EACH_BIT (page, block->large_heads)
      brg_set_mark(arena->marks, offset + page * BRG_PAGE_BYTES, false);
  }
}

void brg_space_walk(const struct brg_space *space, size_t extent,
                    void (*visit)(brg_ref ref, size_t bytes, enum brg_kind kind, void *data),
                    void *data) {
  const struct brg_arena *arena = &space->arena;
  for (size_t offset = 0; offset < extent;) {
    const struct brg_block *block = brg_block_at(arena, offset);
    if (block->cell_bytes && !arena->has_lines) {
      size_t bytes = block->cell_bytes, end = offset + brg_block_cells(block) * bytes;
      bool all_live = block->live_cells == brg_block_cells(block);
      for (size_t cell = offset; cell < end; cell += bytes)
        if (all_live || brg_cell_is_object(arena, block, cell))
          visit(brg_object_at(arena, cell), bytes, block->kind, data);
      offset += BRG_BLOCK_BYTES;
      continue;
    }
    struct brg_extent found = brg_space_find(space, offset);
    if (found.bytes) visit(brg_object_at(arena, offset), found.bytes, found.kind, data);
    offset = block->cell_bytes ? brg_lines_end(arena, offset)
                               : offset + brg_max(found.bytes, BRG_PAGE_BYTES);
  }
}
