/* The calls of <brigade/conservative.h>. */
#include <brigade/conservative.h>

#include "plans/heap/heap.h"
#include "plans/spaces/large.h"

struct brg_atlas brg_heap_atlas(const struct brg_heap *heap) {
  const struct brg_arena *arena = &heap->space.arena;
  BRG_CHECK("atlas.plan-has-cells", !arena->has_lines);
  return (struct brg_atlas){(uintptr_t)arena->base, arena->span, arena->shapes, heap};
}

struct brg_cell brg_cell_at_slow(const struct brg_heap *heap, const void *address) {
  const struct brg_arena *arena = &heap->space.arena;
  struct brg_extent found = brg_large_find(arena, brg_offset_of(arena, address));
  return (struct brg_cell){found.bytes ? brg_object_at(arena, found.offset) : NULL, found.bytes,
                           found.kind};
}
