/* The calls of <brigade/conservative.h>. */
#include <brigade/conservative.h>

#include "plans/heap/heap.h"
#include "plans/profile/profile.h"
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

void brg_free_large(struct brg_mutator *mutator, brg_ref object) {
  struct brg_heap *heap = brg_member_of(mutator)->heap;
  struct brg_arena *arena = &heap->space.arena;
  size_t offset = brg_offset_of(arena, object);
  if (heap->profile && heap->space.lists_new) brg_profile_large_freed(heap->profile, object);
  brg_lock(&heap->space.lock);
  struct brg_extent found = brg_large_find(arena, offset);
  BRG_CHECK("free.is-of-a-large-object",
            heap->space.lists_new && found.bytes && found.offset == offset);
  arena->marks[offset / BRG_MARK_WORD_BYTES] = 0;
  brg_block_at(arena, offset)->large_old &= ~brg_large_bit(offset);
  brg_large_free(&heap->space, found);
  brg_pacer_refund(&heap->pacer, found.bytes);
  brg_unlock(&heap->space.lock);
}
