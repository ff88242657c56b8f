#include "plans/spaces/condemn.h"

#include <string.h>

#include "plans/spaces/cells.h"
#include "plans/spaces/partial.h"

enum { LEVELS = 16 };

static void condemn(struct brg_arena *arena, struct brg_block *block) {
  size_t index = brg_block_index(arena, block);
  block->condemned = true;
  arena->routes[index] = BRG_BLOCK_SPECIAL;
  if (block->live_cells)
    memset(&arena->marks[index * BRG_BLOCK_MARK_WORDS], 0, BRG_BLOCK_MARK_WORDS * sizeof(uint64_t));
}

void brg_condemn_all(struct brg_space *space, bool only_young) {
  struct brg_arena *arena = &space->arena;
  brg_partial_clear(space, only_young);
  for (size_t word = 0; word < brg_space_block_words(space); word++) {
    /* Relaxed: the pause orders them. */
    BRG_FOR_EACH_BIT (bit,
                      brg_load_relaxed(&(only_young ? arena->touched : arena->occupied)[word])) {
      struct brg_block *block = &arena->blocks[word * 64 + bit];
      if (block->cell_bytes && !(only_young && block->live_cells)) condemn(arena, block);
    }
  }
}

/* `spare_bytes` are of empty blocks; it takes off what it counts on. */
static void condemn_in_class(struct brg_space *space, enum brg_kind kind, size_t size_class,
                             unsigned sixteenths, size_t *spare_bytes) {
  /* Sort by fullness. Blocks that have been allocated in are of unknown fullness, and go last. */
  struct brg_block *levels[LEVELS + 1] = {0};
  size_t room = *spare_bytes, live_bytes = 0;
  for (struct brg_block *block; (block = brg_partial_pop(space, kind, size_class));) {
    size_t level = block->cursor ? LEVELS
                                 : (size_t)block->live_granules * BRG_GRANULE * LEVELS /
                                       (brg_block_cells(block) * block->cell_bytes);
    block->next = levels[level];
    levels[level] = block;
    room += brg_block_free_bytes(block);
    live_bytes += (size_t)block->live_granules * BRG_GRANULE;
  }
  /* The sparsest third frees most of what can be freed, and keeps the pause in bounds. */
  size_t may_move = sixteenths == LEVELS ? SIZE_MAX : brg_max(live_bytes / 3, room / LEVELS);
  /* Emptying a block takes its own free space out of use, and as much more as its objects fill. The
   * rest go back so that the fullest are filled first. */
  for (size_t level = 0; level <= LEVELS; level++) {
    for (struct brg_block *block = levels[level], *next; block; block = next) {
      next = block->next;
      size_t moved = (size_t)block->live_granules * BRG_GRANULE,
             cost = brg_block_free_bytes(block) + moved;
      if (level < sixteenths && cost <= room && may_move > 0) {
        may_move = brg_saturating_sub(may_move, moved);
        room -= cost;
        condemn(&space->arena, block);
      } else {
        brg_partial_push(space, block);
      }
    }
  }
  *spare_bytes = brg_min(*spare_bytes, room);
}

void brg_condemn_sparse(struct brg_space *space, unsigned sixteenths) {
  /* Large objects may have taken the copy reserve. */
  const struct brg_pages *pages = &space->pages;
  size_t free_pages = brg_saturating_sub(pages->capacity, pages->used + pages->reserve);
  size_t spare_bytes = brg_min(pages->copy_reserve, free_pages) * BRG_PAGE_BYTES;
  BRG_FOR_EACH_BIT (kind, space->partial_kinds)
    for (size_t size_class = 0; size_class < BRG_SIZE_CLASSES; size_class++)
      condemn_in_class(space, (enum brg_kind)kind, size_class, sixteenths, &spare_bytes);
}
