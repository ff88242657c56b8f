/* The heap's address space, and the side tables that describe it. One mapping holds them all, and
 * costs memory only where it is touched. An "offset" is a distance in bytes from `base`.
 *
 * Tables may be read anywhere, but only the committed part of the heap and of each table may be
 * written. Strict overcommit and `ulimit -d` charge for each writable page; mlockall fills it. */
#pragma once

#include <brigade/visit.h>

#include "plans/memory/bits.h"
#include "scheduler/lock.h"

enum {
  BRG_PAGE_BYTES = 4096, /* the unit of large objects, whatever the system's page size */
  BRG_HUGE_BYTES = 2 << 20,
  BRG_BLOCK_PAGES = BRG_BLOCK_BYTES / BRG_PAGE_BYTES,
  BRG_BLOCK_GRANULES = BRG_BLOCK_BYTES / BRG_GRANULE,
  BRG_BLOCK_MARK_WORDS = BRG_BLOCK_GRANULES / 64,
  BRG_BLOCK_CARDS = BRG_BLOCK_BYTES / BRG_CARD_BYTES,
};

/* A quiet card has only young objects, or the plan has no barrier. See also BRG_CARD_ARMED. */
enum { BRG_CARD_QUIET = 0, BRG_CARD_DIRTY = 2 };

/* A block holds either small objects of one kind, or pages of large objects. Between pauses, one of
 * small objects belongs to the allocator that took it, and all else to the space's lock. */
struct brg_block {
  uint32_t reciprocal; /* x * reciprocal >> 32 == x / cell_bytes, within a block */
  uint16_t cell_bytes; /* 0 unless it holds small objects */
  uint16_t cursor;     /* free space below this has been allocated since the last census */
  uint8_t kind, size_class;
  uint16_t live_cells, live_objects, live_granules; /* at the last census */
  uint64_t live_lines[2];                           /* likewise; see spaces/lines.h */
  uint64_t cell_starts;                             /* brg_bits_pattern of a cell's granules */
  struct brg_block *next; /* on a list of blocks with free space, or of the tracer's */

  _Atomic uint32_t large_kinds; /* of the large objects that start here: four bits for each page */

  /* These last for one collection. */
  _Atomic bool locked;  /* held to decide the fate of one of its objects, while condemned */
  bool condemned;       /* its objects move */
  _Atomic bool frozen;  /* but from now on they stay */
  _Atomic bool watched; /* an ephemeron waits for one of them */

  /* A bit for each page at which a large object starts; and which of those have been through a
   * census, and have a dirty card. */
  uint8_t large_heads, large_old;
  _Atomic uint8_t large_dirty;
};

struct brg_arena {
  char *base;
  size_t span;
  bool has_lines, has_second_marks;
  uint64_t censuses;

  /* A bit for each granule, set at the start of an object. `marks` is the last finished trace's.
   * `spare_marks` is clear when a trace begins: a full trace marks there, and then they swap. */
  uint64_t *marks, *spare_marks;
  uint64_t *second_marks; /* clear but for a paired trace; see trace/trace.h */
  uint64_t *starts;       /* only if it `has_lines` */
  uint8_t *cards;

  /* For each page. The bitmaps are explained in pages.h. */
  uint32_t *large_extents; /* at a large object's first page its length, at others the way back */
  uint64_t *used, *warm;

  /* For each block. */
  struct brg_block *blocks;
  uint8_t *routes; /* brg_route_of its kind, or BRG_BLOCK_SPECIAL if large, condemned or watched */
  struct brg_shape *shapes;
  _Atomic uint64_t *occupied; /* a bit: an object may start here */
  _Atomic uint64_t *touched;  /* a bit: the next census must look here, even a nursery's */
  _Atomic uint64_t *dirty;    /* a bit: an object that starts here has a dirty card */

  void *mapping;
  size_t mapping_bytes, system_page_bytes;
  size_t committed; /* an offset; a multiple of BRG_HUGE_BYTES that never falls */
};

/* What it `has_` is set, and `span` is a multiple of BRG_HUGE_BYTES. Returns false if the system
 * refuses. */
bool brg_arena_map(struct brg_arena *arena, size_t span);
void brg_arena_unmap(struct brg_arena *arena);

/* Raises `committed` to at least `bytes`, or the span. Returns false if the system refuses. */
bool brg_arena_commit(struct brg_arena *arena, size_t bytes);

/* Takes the page faults of a committed range, but for what has been given back meanwhile. It
 * changes no byte, so any thread may, at any time. */
void brg_arena_populate(const struct brg_arena *arena, size_t from, size_t to);

/* At most what the side tables of the first `bytes` of the heap cost. */
size_t brg_arena_table_bytes(const struct brg_arena *arena, size_t bytes);

/* Gives the system the side tables of a range that, with all above it, is unused. */
void brg_arena_release_tables(struct brg_arena *arena, size_t from, size_t to);

static inline uint8_t brg_route_of(enum brg_kind kind) {
  return kind == BRG_LEAF ? BRG_LEAF : BRG_SCANNED;
}

static inline size_t brg_offset_of(const struct brg_arena *arena, const void *address) {
  return (uintptr_t)address - (uintptr_t)arena->base;
}

static inline brg_ref brg_object_at(const struct brg_arena *arena, size_t offset) {
  return (brg_ref)(void *)(arena->base + offset);
}

static inline struct brg_block *brg_block_at(const struct brg_arena *arena, size_t offset) {
  return &arena->blocks[offset / BRG_BLOCK_BYTES];
}

static inline size_t brg_block_index(const struct brg_arena *arena, const struct brg_block *block) {
  return (size_t)(block - arena->blocks);
}

static inline size_t brg_block_offset(const struct brg_arena *arena,
                                      const struct brg_block *block) {
  return brg_block_index(arena, block) * BRG_BLOCK_BYTES;
}

/* Its entry in `blocks`, and its marks. */
static inline void brg_prefetch_block(const struct brg_arena *arena, size_t index) {
  brg_prefetch(&arena->blocks[index]);
  for (size_t word = 0; word < BRG_BLOCK_MARK_WORDS; word += BRG_CACHE_LINE / sizeof(uint64_t))
    brg_prefetch(&arena->marks[index * BRG_BLOCK_MARK_WORDS + word]);
}

/* Sets a block's bit in `occupied` or `touched`. A pause orders it before the census. */
static inline void brg_flag_block(_Atomic uint64_t *bits, size_t index) {
  if (!(brg_load_relaxed(&bits[index / 64]) & brg_bit(index)))
    brg_or_acq_rel(&bits[index / 64], brg_bit(index));
}

/* For a bitmap that workers may be marking. Pairs with brg_set_mark: whoever sees that an object
 * has moved sees its new address, and the copy whole. */
static inline bool brg_is_marked(const uint64_t *marks, size_t offset) {
  return __atomic_load_n(&marks[offset / BRG_GRANULE / 64], __ATOMIC_ACQUIRE) &
         brg_bit(offset / BRG_GRANULE);
}

/* `shared` if others may be writing the word. Pairs with brg_is_marked. */
static inline void brg_set_mark(uint64_t *marks, size_t offset, bool shared) {
  uint64_t *word = &marks[offset / BRG_GRANULE / 64], bit = brg_bit(offset / BRG_GRANULE);
  if (shared)
    __atomic_fetch_or(word, bit, __ATOMIC_RELEASE);
  else
    __atomic_store_n(word, *word | bit, __ATOMIC_RELEASE);
}
