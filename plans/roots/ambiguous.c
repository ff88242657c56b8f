/* Words that may or may not be references. */
#include <brigade/roots.h>

#include "plans/spaces/cells.h"
#include "plans/trace/marker.h"

/* A stack holds red zones, and a blocked thread may be writing to its own. */
__attribute__((no_sanitize("address", "thread"))) static uintptr_t read_word(uintptr_t address) {
  return *(const volatile uintptr_t *)address;
}

/* As brg_space_find, with its commonest case inline. */
static inline brg_ref object_around(const struct brg_space *space, const struct brg_block *block,
                                    size_t offset) {
  const struct brg_arena *arena = &space->arena;
  if (block->cell_bytes && !arena->has_lines) {
    size_t start = brg_cell_start(block, offset);
    return brg_cell_is_object(arena, block, start) ? brg_object_at(arena, start) : NULL;
  }
  struct brg_extent found = brg_space_find(space, offset);
  return found.bytes ? brg_object_at(arena, found.offset) : NULL;
}

void brg_visit_ambiguous(struct brg_visitor *visitor, const void *from, const void *to) {
  const struct brg_space *space = brg_visitor_trace(visitor)->space;
  const struct brg_arena *arena = &space->arena;
  const uintptr_t base = (uintptr_t)arena->base, span = arena->span;
  struct brg_visitor local = *visitor; /* so that it can live in registers */
  local.defers_all = true;

  for (uintptr_t slot = brg_round_up((uintptr_t)from, sizeof slot);
       slot + sizeof slot <= (uintptr_t)to; slot += sizeof slot) {
    size_t offset = read_word(slot) - base;
    if (offset >= span) continue;
    const struct brg_block *block = brg_block_at(arena, offset);
    BRG_CHECK("roots.ambiguous-only-before-anything-moves", !block->condemned);
    brg_visit_ref(&local, (const void *)slot, object_around(space, block, offset));
  }
  brg_merge_visitor(visitor, &local);
}

static void visit_words(void *first, size_t count, struct brg_visitor *visitor) {
  brg_visit_ambiguous(visitor, first, (uintptr_t *)first + count);
}

const struct brg_element brg_ambiguous_words = {sizeof(uintptr_t), visit_words};
