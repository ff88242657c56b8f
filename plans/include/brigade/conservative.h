/* For VMs whose objects have no headers and never move. */
#pragma once

#include <brigade/roots.h>

/* The place of one object. */
struct brg_cell {
  brg_ref object;
  size_t bytes; /* 0 if there is no such cell */
  enum brg_kind kind;
};

/* Leads from addresses to cells. It is good for the heap's life. */
struct brg_atlas {
  uintptr_t base, span;
  const struct brg_shape *shapes;
  const struct brg_heap *heap;
};

BRG_API struct brg_atlas brg_heap_atlas(const struct brg_heap *heap);
BRG_API struct brg_cell brg_cell_at_slow(const struct brg_heap *heap, const void *address);

/* The cell around any address, without a lock, from any thread or callback. For a byte of a live
 * object it is that object's; otherwise it may be a free one. It needs a plan of BRG_CELLS. */
BRG_INLINE struct brg_cell brg_cell_at(const struct brg_atlas *atlas, const void *address) {
  uintptr_t offset = (uintptr_t)address - atlas->base;
  struct brg_cell cell = {NULL, 0, BRG_LEAF};
  if (offset >= atlas->span) return cell;
  struct brg_shape shape = atlas->shapes[offset / BRG_BLOCK_BYTES];
  if (BRG_UNLIKELY(!shape.cell_bytes)) return brg_cell_at_slow(atlas->heap, address);
  uintptr_t start = brg_shape_cell(shape, offset);
  if (start % BRG_BLOCK_BYTES + shape.cell_bytes > BRG_BLOCK_BYTES) return cell;
  cell.object = (brg_ref)(atlas->base + start);
  cell.bytes = shape.cell_bytes;
  cell.kind = (enum brg_kind)shape.kind;
  return cell;
}
