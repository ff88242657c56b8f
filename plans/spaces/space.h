/* Where objects live: small ones in blocks of cells or lines, large ones in runs of pages. Every
 * plan uses it. */
#pragma once

#include "plans/memory/pages.h"

/* An amount of objects. */
struct brg_tally {
  uint64_t objects, bytes;
  uint64_t scanned_bytes; /* those of `bytes` that may hold references */
};

static inline struct brg_tally brg_tally_of(uint64_t objects, uint64_t bytes, enum brg_kind kind) {
  return (struct brg_tally){objects, bytes, kind == BRG_LEAF ? 0 : bytes};
}

static inline void brg_tally_add(struct brg_tally *tally, struct brg_tally more) {
  tally->objects += more.objects;
  tally->bytes += more.bytes;
  tally->scanned_bytes += more.scanned_bytes;
}

struct brg_space {
  struct brg_arena arena;
  bool arms_cards;   /* the plan has a nursery */
  bool lists_new;    /* a trace begins with brg_space_list_new */
  bool merges_marks; /* this census must add `second_marks` to `marks` */
  bool poisons;      /* what objects have moved out of is overwritten */

  _Alignas(BRG_CACHE_LINE) struct brg_lock lock; /* covers all below */
  struct brg_pages pages;
  /* Blocks with free cells that no allocator holds. Those that have been allocated in since the
   * last census come first. Atomic so that an allocator can see an empty list without the lock. */
  struct brg_block *_Atomic partial[BRG_KINDS][BRG_SIZE_CLASSES];
  uint64_t partial_kinds;  /* a bit for each kind that has been on them */
  uint64_t partial_bytes;  /* the free cells on those lists */
  size_t stale_mark_words; /* of `spare_marks`, from the first: yet to be cleared */

  /* What the last census found: all that is live, and the part that no earlier census had seen. */
  struct brg_tally live, promoted;
};

/* Words of the per-block bitmaps that may have a bit set. */
static inline size_t brg_space_block_words(const struct brg_space *space) {
  return brg_divide_up(space->pages.frontier, 64 * (size_t)BRG_BLOCK_PAGES);
}

/* A stretch of the heap. */
struct brg_extent {
  size_t offset, bytes;
  enum brg_kind kind;
};

/* The object that holds the byte at `offset`; its `bytes` are 0 if there is none. Exact in a pause,
 * until the block is condemned. */
struct brg_extent brg_space_find(const struct brg_space *space, size_t offset);

/* Before a full trace over cells: sets the last trace's marks for the objects allocated since, in
 * one word's blocks, so that they tell every object from a free cell. */
void brg_space_list_new(struct brg_space *space, size_t word);

/* The object that starts at `offset`. */
struct brg_extent brg_space_extent(const struct brg_arena *arena, size_t offset);

/* With the world stopped: calls `visit` for every object below the offset `extent`. */
void brg_space_walk(const struct brg_space *space, size_t extent,
                    void (*visit)(brg_ref ref, size_t bytes, enum brg_kind kind, void *data),
                    void *data);
