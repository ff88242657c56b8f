#include "plans/spaces/large.h"

#include <string.h>

struct brg_run brg_large_allocate(struct brg_space *space, enum brg_kind kind, size_t bytes,
                                  enum brg_effort effort) {
  struct brg_arena *arena = &space->arena;
  struct brg_run run = brg_pages_take(&space->pages, bytes, effort);
  if (!run.bytes) return run;
  uint32_t *extents = &arena->large_extents[run.offset / BRG_PAGE_BYTES];
  uint32_t pages = (uint32_t)(run.bytes / BRG_PAGE_BYTES);
  extents[0] = pages;
  for (uint32_t page = 1; page < pages; page++) extents[page] = page;

  size_t index = run.offset / BRG_BLOCK_BYTES;
  struct brg_block *block = &arena->blocks[index];
  if (!block->large_heads) arena->routes[index] = BRG_BLOCK_SPECIAL;
  block->large_heads |= brg_large_bit(run.offset);
  unsigned shift = brg_large_kind_shift(run.offset);
  uint32_t kinds = brg_load_relaxed(&block->large_kinds); /* the lock orders its writers */
  brg_store_relaxed(&block->large_kinds,
                    (kinds & ~((BRG_KINDS - 1U) << shift)) | (uint32_t)kind << shift);
  brg_flag_block(arena->occupied, index);
  brg_flag_block(arena->touched, index);
  return run;
}

void brg_large_free(struct brg_space *space, struct brg_extent object) {
  struct brg_arena *arena = &space->arena;
  brg_block_at(arena, object.offset)->large_heads &= ~brg_large_bit(object.offset);
  memset(&arena->large_extents[object.offset / BRG_PAGE_BYTES], 0,
         object.bytes / BRG_PAGE_BYTES * sizeof(uint32_t));
  brg_pages_free(&space->pages, object.offset, object.bytes);
}

struct brg_extent brg_large_find(const struct brg_arena *arena, size_t offset) {
  size_t page = offset / BRG_PAGE_BYTES;
  if (!arena->large_extents[page]) return (struct brg_extent){0};
  if (!(brg_block_at(arena, offset)->large_heads & brg_large_bit(offset)))
    page -= arena->large_extents[page];
  return brg_large_at(arena, page * BRG_PAGE_BYTES);
}
