#include "plans/trace/shade.h"

#include "plans/spaces/large.h"
#include "plans/trace/cards.h"

void brg_shade(struct brg_trace *trace, struct brg_chunk **log, brg_ref object) {
  struct brg_arena *arena = &trace->space->arena;
  size_t offset = brg_offset_of(arena, object);
  if (offset >= arena->span || brg_is_marked(trace->marks, offset)) return;
  brg_set_mark(trace->marks, offset, true);
  if (brg_space_kind(arena, offset) == BRG_LEAF) return;
  if (log && !*log) *log = brg_chunk_take(trace);
  if (!log || !*log) {
    brg_cards_dirty_object(arena, object);
    return;
  }
  (*log)->objects[(*log)->count++] = object;
  if ((*log)->count == BRG_CHUNK_OBJECTS) brg_shade_flush(trace, log);
}

void brg_shade_flush(struct brg_trace *trace, struct brg_chunk **log) {
  if (*log) brg_chunk_postpone(trace, *log);
  *log = NULL;
}
