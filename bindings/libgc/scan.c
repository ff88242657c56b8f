#include "bindings/libgc/scan.h"

#include "bindings/libgc/kinds.h"
#include "bindings/libgc/threads.h"

enum brg_reach heap_reach;

/* Much of a program's static data is zeroes. */
BRG_INLINE void visit_words(const brg_any_word *first, size_t count, struct brg_visitor *visitor,
                            enum brg_reach reach) {
  struct brg_visitor local = *visitor; /* so that it can live in registers */
  local.defers_all = true;
  for (; count >= BRG_GROUP_WORDS; first += BRG_GROUP_WORDS, count -= BRG_GROUP_WORDS)
    if (!brg_is_empty_group(first)) brg_visit_words(&local, first, BRG_GROUP_WORDS, reach);
  brg_visit_words(&local, first, count, reach);
  brg_merge_visitor(visitor, &local);
}

static void visit_tagged(void *first, size_t count, struct brg_visitor *visitor) {
  visit_words(first, count, visitor, BRG_FIRST_GRANULE);
}

static void visit_interior(void *first, size_t count, struct brg_visitor *visitor) {
  visit_words(first, count, visitor, BRG_ANY_BYTE);
}

void visit_range(struct brg_visitor *visitor, const void *from, const void *to,
                 enum brg_reach reach) {
  static const struct brg_element words[] = {
      [BRG_FIRST_GRANULE] = {sizeof(brg_any_word), visit_tagged},
      [BRG_ANY_BYTE] = {sizeof(brg_any_word), visit_interior},
  };
  uintptr_t first = ((uintptr_t)from + sizeof first - 1) & -sizeof first;
  if (first < (uintptr_t)to)
    brg_visit_elements(visitor, (void *)first, ((uintptr_t)to - first) / sizeof first,
                       &words[reach]);
}

void visit_word(struct brg_visitor *visitor, const brg_any_word *word) {
  brg_visit_words(visitor, word, 1, heap_reach);
}

__attribute__((noinline)) void scan_object(brg_ref object, struct brg_visitor *visitor) {
  struct brg_cell cell = brg_cell_at(&atlas, object);
  if (cell.kind == BRG_SCANNED || cell.kind == KIND_UNCOLLECTABLE)
    visit_range(visitor, object, (char *)object + cell.bytes, heap_reach);
  else if (cell.kind >= KIND_TYPED)
    scan_described(cell, visitor);
}

BRG_INLINE void scan_inline(brg_ref object, struct brg_visitor *visitor, enum brg_reach reach) {
  struct brg_shape shape = visitor->shapes[((uintptr_t)object - visitor->base) / BRG_BLOCK_BYTES];
  if (BRG_LIKELY(shape.kind == BRG_SCANNED && shape.cell_bytes))
    brg_visit_words(visitor, (brg_any_word *)object, shape.cell_bytes / sizeof(brg_any_word),
                    reach);
  else
    brg_scan_out_of_line(object, visitor, scan_object);
}

static void scan_tagged(brg_ref object, struct brg_visitor *visitor) {
  scan_inline(object, visitor, BRG_FIRST_GRANULE);
}

static void scan_interior(brg_ref object, struct brg_visitor *visitor) {
  scan_inline(object, visitor, BRG_ANY_BYTE);
}

#define BRG_SCAN scan_tagged
#define BRG_TRACE_LOOP trace_tagged
#include <brigade/trace_loop.h>

#define BRG_SCAN scan_interior
#define BRG_TRACE_LOOP trace_interior
#include <brigade/trace_loop.h> /* NOLINT(readability-duplicate-include): a second instance */

void scan_objects(struct brg_tracer *tracer) {
  (heap_reach == BRG_ANY_BYTE ? trace_interior : trace_tagged)(tracer);
}

/* Any offset within the first granule counts already. A larger one makes them all count. */
EXPORT void GC_register_displacement(size_t offset) {
  if (offset >= BRG_GRANULE) heap_reach = BRG_ANY_BYTE;
}
ALIAS(GC_debug_register_displacement, GC_register_displacement);
