#include "plans/spaces/lines.h"

#include <string.h>

/* Long enough to make refills rare, short enough that little is left over at a collection. */
enum { CARVE_BYTES = 2048, LINE_GRANULES = BRG_LINE_BYTES / BRG_GRANULE };

/* 128 bits that no object begins with by chance. They depend on the address and on the count of
 * censuses, so an old filler under an unwritten leaf object is none. */
struct filler {
  uint64_t words[2];
};

static struct filler filler_at(const struct brg_arena *arena, size_t offset) {
  uint64_t mixed = ((uintptr_t)arena->base + offset) * UINT64_C(0x9e3779b97f4a7c15);
  return (struct filler){{mixed ^ UINT64_C(0xf111e7f111e7f111), ~arena->censuses}};
}

static void write_filler(struct brg_arena *arena, size_t offset) {
  struct filler filler = filler_at(arena, offset);
  memcpy(arena->base + offset, &filler, sizeof filler);
}

static void set_boundary(struct brg_arena *arena, size_t offset) {
  brg_bits_fill(arena->starts, offset / BRG_GRANULE, offset / BRG_GRANULE + 1, true);
}

static void clear_boundaries_within(struct brg_arena *arena, size_t from, size_t to) {
  brg_bits_fill(arena->starts, from / BRG_GRANULE + 1, to / BRG_GRANULE, false);
}

void brg_lines_discard(struct brg_arena *arena, size_t from, size_t to) {
  if (from == to) return;
  clear_boundaries_within(arena, from, to);
  write_filler(arena, from);
}

bool brg_lines_have_room(const struct brg_block *block, size_t bytes) {
  for (size_t end = block->cursor / BRG_LINE_BYTES; end < BRG_BLOCK_LINES;) {
    size_t first = brg_bits_find(block->live_lines, end, BRG_BLOCK_LINES, false);
    end = brg_bits_find(block->live_lines, first, BRG_BLOCK_LINES, true);
    if ((end - first) * BRG_LINE_BYTES >= bytes) return true;
  }
  return false;
}

static bool next_hole(struct brg_arena *arena, struct brg_region *region) {
  struct brg_block *block = region->block;
  if (!block) return false;
  brg_lines_discard(arena, region->cursor, region->limit);
  size_t offset = brg_block_offset(arena, block);
  size_t first = brg_bits_find(block->live_lines, (region->limit - offset) / BRG_LINE_BYTES,
                               BRG_BLOCK_LINES, false);
  size_t end = brg_bits_find(block->live_lines, first, BRG_BLOCK_LINES, true);
  if (first == end) {
    block->cursor = BRG_BLOCK_BYTES;
    *region = (struct brg_region){0};
    return false;
  }
  *region =
      (struct brg_region){block, offset + first * BRG_LINE_BYTES, offset + end * BRG_LINE_BYTES};
  clear_boundaries_within(arena, region->cursor, region->limit);
  set_boundary(arena, region->cursor);
  if (end < BRG_BLOCK_LINES) set_boundary(arena, region->limit);
  return true;
}

bool brg_lines_carve(struct brg_arena *arena, struct brg_region *region, size_t cell_bytes,
                     size_t most_bytes, struct brg_buffer *buffer) {
  /* As in a block of cells, a size that is a multiple of some alignment gets that alignment. */
  size_t mask = brg_min(cell_bytes & -cell_bytes, BRG_LINE_BYTES) - 1, start;
  while ((start = (region->cursor + mask) & ~mask) + cell_bytes > region->limit)
    if (!next_hole(arena, region)) return false;
  brg_lines_discard(arena, region->cursor, start);
  size_t room =
      brg_min(region->limit - start, brg_max(brg_min(most_bytes, CARVE_BYTES), cell_bytes));
  size_t end = start + (uint32_t)room / (uint32_t)cell_bytes * cell_bytes;
  brg_bits_stripe(arena->starts, start / BRG_GRANULE, end / BRG_GRANULE, cell_bytes / BRG_GRANULE);
  if (end < region->limit) set_boundary(arena, end);
  region->cursor = end;
  *buffer = (struct brg_buffer){arena->base + start, arena->base + end};
  return true;
}

struct brg_block *brg_lines_leave(struct brg_arena *arena, struct brg_region *region) {
  struct brg_block *block = region->block;
  if (!block) return NULL;
  brg_lines_discard(arena, region->cursor, region->limit);
  /* Never 0, so that the block counts as allocated in. */
  size_t used = brg_max(region->cursor - brg_block_offset(arena, block), 1);
  block->cursor = (uint16_t)brg_round_up(used, BRG_LINE_BYTES);
  *region = (struct brg_region){0};
  return block;
}

bool brg_lines_is_new_object(const struct brg_arena *arena, size_t start) {
  const struct brg_block *block = brg_block_at(arena, start);
  size_t within = start % BRG_BLOCK_BYTES;
  if (within >= block->cursor || brg_bits_test(block->live_lines, within / BRG_LINE_BYTES))
    return false;
  struct filler filler = filler_at(arena, start);
  return memcmp(arena->base + start, &filler, sizeof filler) != 0;
}

size_t brg_lines_measure(const uint64_t *starts, const uint64_t *marks,
                         uint64_t lines[BRG_BLOCK_LINES / 64]) {
  size_t granules = 0;
  uint64_t live = 0;
  memset(lines, 0, BRG_BLOCK_LINES / 8);
  for (size_t i = 0; i < BRG_BLOCK_MARK_WORDS; i++) {
    /* Adding one just past each mark carries through the object, as far as the next boundary. */
    uint64_t inside = ~starts[i], seeds = marks[i] << 1 | live >> 63;
    live = (inside & ~(inside + seeds)) | marks[i];
    granules += (size_t)__builtin_popcountll(live);
    for (size_t part = 0, line = i * (64 / LINE_GRANULES); part < 64; part += LINE_GRANULES, line++)
      lines[line / 64] |= (uint64_t)((uint16_t)(live >> part) != 0) << line % 64;
  }
  return granules;
}
