#include "plans/trace/evacuate.h"

#include <string.h>

#include "plans/spaces/allocator.h"

enum { PEEKED_BYTES = 48, AHEAD_BYTES = 512, SPINS = 100 };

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

__attribute__((noinline)) static bool refill(struct brg_copy_context *context, enum brg_kind kind,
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

/* A scan reads each child as it visits it, so the copy's words are taken for hints of them. */
static void prefetch_children(const struct brg_arena *arena, const char *cell, size_t bytes) {
  for (size_t done = 0; done < brg_min(bytes, PEEKED_BYTES); done += sizeof(brg_ref)) {
    const char *word;
    memcpy(&word, cell + done, sizeof word);
    brg_prefetch(brg_offset_of(arena, word) < arena->span ? word : cell);
  }
}

/* NULL if there is no room. */
static inline brg_ref copy(struct brg_copy_context *context, const struct brg_block *block,
                           brg_ref object) {
  const struct brg_arena *arena = &context->to_space->arena;
  struct brg_size_class size = {block->size_class, block->cell_bytes};
  if (arena->has_lines)
    size = brg_size_class_of(brg_space_extent(arena, brg_offset_of(arena, object)).bytes);
  struct brg_buffer *buffer = &context->buffers[block->kind][size.index];
  if (buffer->cursor == buffer->limit && !refill(context, block->kind, size)) return NULL;
  if (block->live_cells)
    brg_tally_add(&context->moved_old, brg_tally_of(1, size.cell_bytes, block->kind));
  char *cell = (char *)brg_buffer_take(buffer, size.cell_bytes);
  brg_prefetch(cell + AHEAD_BYTES);
  for (size_t done = 0; done < size.cell_bytes; done += BRG_GRANULE)
    memcpy(cell + done, (char *)object + done, BRG_GRANULE);
  if (block->kind != BRG_LEAF) prefetch_children(arena, cell, size.cell_bytes);
  return (brg_ref)(void *)cell;
}

__attribute__((nonnull)) brg_ref brg_forwarding_address(const struct brg_trace *trace,
                                                        brg_ref object) {
  bool moved = brg_is_marked(trace->forwarded, brg_offset_of(&trace->space->arena, object));
  return moved ? *(brg_slot *)object : NULL;
}

static inline brg_ref settled_address(const struct brg_trace *trace, brg_ref object) {
  return brg_is_marked(trace->marks, brg_offset_of(&trace->space->arena, object))
             ? object
             : brg_forwarding_address(trace, object);
}

/* This lock is taken for each object, so its release is a plain store, and nobody sleeps on it. */
static void lock_block(struct brg_block *block) {
  /* Pairs with unlock_block. */
  for (unsigned spins = 0; brg_swap_acq_rel(&block->locked, true); spins++)
    (spins < SPINS ? brg_relax : brg_yield_cpu)();
}

static void unlock_block(struct brg_block *block) {
  brg_store_release(&block->locked, false); /* pairs with lock_block */
}

/* Returns the object's address from now on, and moves it if nobody has decided yet. One that cannot
 * move is marked to stay, and `*stayed` is set; without `stayed` that is left undecided, as NULL.
 */
BRG_INLINE brg_ref settle(struct brg_marker *marker, struct brg_block *block, brg_ref object,
                          bool *stayed) {
  const struct brg_trace *trace = marker->trace;
  brg_ref home = settled_address(trace, object);
  if (home) return home;
  if (!marker->copy_context) marker->copy_context = brg_lease(marker->worker, trace->copy_contexts);
  bool shared = marker->tracer.visitor.shared;
  if (shared) lock_block(block);
  bool ours = !shared || !(home = settled_address(trace, object));
  if (ours) {
    size_t offset = brg_offset_of(&trace->space->arena, object);
    /* Relaxed: an earlier packet froze it. */
    if (!brg_load_relaxed(&block->frozen)) home = copy(marker->copy_context, block, object);
    if (home) {
      *(brg_slot *)object = home;
      brg_set_mark(trace->forwarded, offset, false);
    } else if (stayed) {
      *stayed = true;
      home = object;
      brg_set_mark(trace->marks, offset, false);
    }
  }
  if (shared) unlock_block(block);
  /* Relaxed: an earlier packet of the fixpoint set it. */
  if (ours && home && brg_load_relaxed(&block->watched)) brg_ephemerons_wake(marker, object);
  return home;
}

__attribute__((nonnull)) brg_ref brg_try_to_move(struct brg_tracer *tracer, brg_ref object) {
  struct brg_marker *marker = (struct brg_marker *)tracer;
  const struct brg_arena *arena = &marker->trace->space->arena;
  struct brg_block *block = brg_block_at(arena, brg_offset_of(arena, object));
  brg_ref home = block->condemned ? settle(marker, block, object, NULL) : NULL;
  return home ? home : object;
}

__attribute__((nonnull)) brg_ref brg_evacuate(struct brg_visitor *visitor, struct brg_block *block,
                                              brg_ref object) {
  bool stayed = false;
  brg_ref home = settle(brg_marker_of(visitor), block, object, &stayed);
  if (stayed && block->kind != BRG_LEAF) brg_marker_push(visitor, object);
  return home;
}
