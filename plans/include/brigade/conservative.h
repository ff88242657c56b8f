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

/* Where a word must point to keep an object alive. */
enum brg_reach {
  BRG_FIRST_GRANULE, /* at its start, give or take a tag */
  BRG_ANY_BYTE,
};

/* Calls a part of a scan that is not compiled into the trace loop. Handing it the visitor directly
 * would keep the loop's state out of registers. */
BRG_INLINE void brg_scan_out_of_line(brg_ref ref, struct brg_visitor *visitor,
                                     void (*scan)(brg_ref ref, struct brg_visitor *visitor)) {
  BRG_LEND_VISITOR(visitor, lent, scan(ref, lent); brg_write_back_marks(lent));
}

/* As brg_visit_ambiguous, but compiled into the trace loop, for a binding with BRG_AMBIGUOUS_SLOTS.
 * `reach` should be a constant. Leave long arrays to brg_visit_elements. */
BRG_INLINE void brg_visit_words(struct brg_visitor *visitor, const brg_any_word *first,
                                size_t count, enum brg_reach reach) {
  if (BRG_UNLIKELY(!visitor->span)) { /* an observer's, such as the verifier's */
    BRG_LEND_VISITOR(visitor, lent, brg_visit_ambiguous(lent, first, first + count));
    return;
  }
  for (const brg_any_word *slot = first; slot < first + count; slot++) {
    uintptr_t offset = *slot - visitor->base;
    if ((reach == BRG_ANY_BYTE || !visitor->defers_all) && offset >= visitor->span) continue;
    if (reach == BRG_ANY_BYTE) {
      struct brg_shape shape = visitor->shapes[offset / BRG_BLOCK_BYTES];
      if (BRG_UNLIKELY(!shape.cell_bytes)) {
        BRG_LEND_VISITOR(visitor, lent, brg_visit_ambiguous(lent, slot, slot + 1));
        continue;
      }
      offset = brg_shape_cell(shape, offset);
    }
    brg_visit_ref(visitor, slot, (brg_ref)(visitor->base + offset / BRG_GRANULE * BRG_GRANULE));
  }
}

/* For a VM that hands out whole runs of cells: fills the mutator's empty buffer for this size, if
 * the block that it is in has another run. The cells are not zeroed. Like the inline path, it takes
 * no lock, is not a safepoint, and may overlap a fork. */
BRG_API bool brg_refill(struct brg_mutator *mutator, enum brg_kind kind, size_t bytes);

/* Frees at once an object of more than BRG_MAX_SMALL_BYTES, to which nothing refers, for a binding
 * with BRG_AMBIGUOUS_SLOTS. It no longer counts towards the next collection. */
BRG_API void brg_free_large(struct brg_mutator *mutator, brg_ref object);
