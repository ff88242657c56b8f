/* Words that may or may not be references. */
#include <brigade/roots.h>

#include "plans/trace/marker.h"

/* A stack holds red zones, and a blocked thread may be writing to its own. */
__attribute__((no_sanitize("address", "thread"))) static uintptr_t read_word(uintptr_t address) {
  return *(const volatile uintptr_t *)address;
}

void brg_visit_ambiguous(struct brg_visitor *visitor, const void *from, const void *to) {
  const struct brg_space *space = brg_visitor_trace(visitor)->space;
  const struct brg_arena *arena = &space->arena;
  for (uintptr_t slot = brg_round_up((uintptr_t)from, sizeof slot);
       slot + sizeof slot <= (uintptr_t)to; slot += sizeof slot) {
    size_t offset = read_word(slot) - (uintptr_t)arena->base;
    if (offset >= arena->span) continue;
    BRG_CHECK("roots.ambiguous-only-before-anything-moves",
              !brg_block_at(arena, offset)->condemned);
    struct brg_extent found = brg_space_find(space, offset);
    if (found.bytes) brg_visit_ref(visitor, (const void *)slot, brg_object_at(arena, found.offset));
  }
  brg_write_back_marks(visitor); /* it may be on loan */
}

static void visit_words(void *first, size_t count, struct brg_visitor *visitor) {
  brg_visit_ambiguous(visitor, first, (uintptr_t *)first + count);
}

const struct brg_element brg_ambiguous_words = {sizeof(uintptr_t), visit_words};
