#include "plans/trace/evacuate.h"

#include <string.h>

#include "plans/spaces/allocator.h"

struct brg_copy_context {
  struct brg_allocator allocator;
  struct brg_buffer buffers[BRG_KINDS][BRG_SIZE_CLASSES];
  struct brg_space *to_space;
  struct brg_tally moved_old;
  uint64_t exhausted[BRG_KINDS]; /* a bit for each size class that has found no room */
};

static void prepare(struct brg_worker *worker, void *memory) {
  struct brg_copy_context *context = memory;
  context->allocator.buffers = context->buffers;
  context->allocator.consumed = 0;
  context->moved_old = (struct brg_tally){0};
  context->to_space = brg_trace_of(worker)->space;
  memset(context->exhausted, 0, sizeof context->exhausted);
}

static void release(struct brg_worker *worker, void *memory) {
  struct brg_copy_context *context = memory;
  brg_lock(&context->to_space->lock);
  brg_allocator_retire(&context->allocator, context->to_space);
  brg_tally_add(&brg_trace_of(worker)->moved_old, context->moved_old);
  brg_unlock(&context->to_space->lock);
  brg_add_relaxed(&brg_trace_of(worker)->moved_bytes, context->allocator.consumed);
}

struct brg_context_set_spec brg_copy_context_spec(struct brg_bucket *release_in) {
  return (struct brg_context_set_spec){"copy", sizeof(struct brg_copy_context), prepare, release,
                                       release_in};
}

static bool refill(struct brg_copy_context *context, enum brg_kind kind,
                   struct brg_size_class size) {
  struct brg_space *space = context->to_space;
  if (context->exhausted[kind] & brg_bit(size.index)) return false;
  if (brg_allocator_next_run(&context->allocator, &space->arena, kind, size)) return true;
  brg_lock(&space->lock);
  bool found = brg_allocator_next_block(&context->allocator, space, kind, size, 1, BRG_EFFORT_COPY);
  brg_unlock(&space->lock);
  if (!found) context->exhausted[kind] |= brg_bit(size.index);
  return found;
}

/* NULL if the object has to stay. */
static brg_ref copy(struct brg_copy_context *context, const struct brg_block *block,
                    brg_ref object) {
  const struct brg_arena *arena = &context->to_space->arena;
  if (brg_load_relaxed(&block->frozen)) return NULL; /* an earlier packet set it */
  struct brg_size_class size = {block->size_class, block->cell_bytes};
  if (arena->has_lines)
    size = brg_size_class_of(brg_space_extent(arena, brg_offset_of(arena, object)).bytes);
  struct brg_buffer *buffer = &context->buffers[block->kind][size.index];
  if (buffer->cursor == buffer->limit && !refill(context, block->kind, size)) return NULL;
  if (block->live_cells)
    brg_tally_add(&context->moved_old, brg_tally_of(1, size.cell_bytes, block->kind));
  char *cell = (char *)brg_buffer_take(buffer, size.cell_bytes);
  for (size_t done = 0; done < size.cell_bytes; done += BRG_GRANULE)
    memcpy(cell + done, (char *)object + done, BRG_GRANULE);
  return (brg_ref)(void *)cell;
}

__attribute__((nonnull)) brg_ref brg_forwarding_address(const struct brg_trace *trace,
                                                        brg_ref object) {
  bool moved = brg_is_marked(trace->forwarded, brg_offset_of(&trace->space->arena, object));
  return moved ? *(brg_slot *)object : NULL;
}

static brg_ref settled_address(const struct brg_trace *trace, brg_ref object) {
  return brg_is_marked(trace->marks, brg_offset_of(&trace->space->arena, object))
             ? object
             : brg_forwarding_address(trace, object);
}

__attribute__((nonnull)) brg_ref brg_evacuate(struct brg_visitor *visitor, struct brg_block *block,
                                              brg_ref object) {
  struct brg_marker *marker = brg_marker_of(visitor);
  struct brg_trace *trace = marker->trace;
  const struct brg_arena *arena = &trace->space->arena;
  brg_ref home = settled_address(trace, object);
  if (home) return home;
  if (!marker->copy_context) marker->copy_context = brg_lease(marker->worker, trace->copy_contexts);

  bool shared = visitor->shared;
  if (shared) {
    brg_lock(&block->moving);
    home = settled_address(trace, object);
  }
  bool ours = !home;
  if (ours) {
    home = copy(marker->copy_context, block, object);
    if (!home) home = object;
    brg_set_mark(trace->marks, brg_offset_of(arena, home), shared);
    if (home != object) {
      *(brg_slot *)object = home;
      brg_set_mark(trace->forwarded, brg_offset_of(arena, object), shared);
    }
  }
  if (shared) brg_unlock(&block->moving);
  if (ours && block->kind != BRG_LEAF) brg_marker_push(visitor, home);
  return home;
}
