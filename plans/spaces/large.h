/* Large objects: whole pages each, never moved, marked in the same bitmaps as small ones. */
#pragma once

#include "plans/spaces/space.h"

/* With the lock. The caller zeroes the run's stale bytes, if the kind needs it. */
struct brg_run brg_large_allocate(struct brg_space *space, enum brg_kind kind, size_t bytes,
                                  enum brg_effort effort);

/* With the lock. */
void brg_large_free(struct brg_space *space, struct brg_extent object);

/* A page's bit in its block's masks. */
static inline uint8_t brg_large_bit(size_t offset) {
  return (uint8_t)(1U << offset / BRG_PAGE_BYTES % BRG_BLOCK_PAGES);
}

static inline unsigned brg_large_kind_shift(size_t offset) {
  _Static_assert(BRG_KINDS == 16 && BRG_BLOCK_PAGES == 8, "large_kinds holds a kind for each page");
  return offset / BRG_PAGE_BYTES % BRG_BLOCK_PAGES * 4;
}

/* The large object that starts at `offset`. Relaxed: what gave the caller the object orders its
 * kind. */
static inline struct brg_extent brg_large_at(const struct brg_arena *arena, size_t offset) {
  uint32_t kinds = brg_load_relaxed(&brg_block_at(arena, offset)->large_kinds);
  return (struct brg_extent){offset,
                             (size_t)arena->large_extents[offset / BRG_PAGE_BYTES] * BRG_PAGE_BYTES,
                             (kinds >> brg_large_kind_shift(offset)) % BRG_KINDS};
}

/* As brg_space_find, in a block that holds no cells. */
struct brg_extent brg_large_find(const struct brg_arena *arena, size_t offset);

/* The kind of any object, small or large. */
static inline enum brg_kind brg_space_kind(const struct brg_arena *arena, size_t offset) {
  const struct brg_block *block = brg_block_at(arena, offset);
  return block->cell_bytes ? block->kind : brg_large_at(arena, offset).kind;
}
