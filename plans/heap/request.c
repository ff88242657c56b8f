#include "plans/heap/request.h"

#include "plans/heap/prefault.h"
#include "plans/spaces/census.h"
#include "plans/spaces/large.h"

enum { MAX_BATCH_BLOCKS = 8 };

/* A few microseconds' worth, for 32 times the memory that a batch has. */
enum { STALE_WORDS_PER_REQUEST = 32 * MAX_BATCH_BLOCKS * BRG_BLOCK_MARK_WORDS };

/* Blocks are taken several at a time, to spare the lock, while that strands little of the room. */
static size_t batch_for(const struct brg_heap *heap, uint64_t headroom) {
  uint64_t share = brg_min(headroom, heap->pacer.budget) / (16 * (uint64_t)BRG_BLOCK_BYTES) /
                   brg_load_relaxed(&heap->world.count);
  return brg_min(brg_max(share, 1), MAX_BATCH_BLOCKS);
}

static void serve_small(struct brg_request *request, uint64_t headroom, enum brg_effort effort) {
  struct brg_member *member = request->member;
  struct brg_size_class size = brg_size_class_of(request->bytes);
  if (!brg_allocator_next_block(&member->allocator, &member->heap->space, request->kind, size,
                                batch_for(member->heap, headroom), effort))
    return;
  request->object =
      brg_buffer_take(&member->mutator.buffers[request->kind][size.index], size.cell_bytes);
  request->stale_bytes = size.cell_bytes;
}

static void serve_large(struct brg_request *request, enum brg_effort effort) {
  struct brg_member *member = request->member;
  struct brg_space *space = &member->heap->space;
  struct brg_run run = brg_large_allocate(space, request->kind, request->bytes, effort);
  if (!run.bytes) return;
  if (member->allocator.born_marks) brg_set_mark(member->allocator.born_marks, run.offset, true);
  request->object = brg_object_at(&space->arena, run.offset);
  request->stale_bytes = run.stale_bytes;
  member->allocator.consumed += run.bytes;
  brg_heap_publish(member->heap, member);
}

bool brg_request_serve(struct brg_request *request, bool urgent) {
  struct brg_member *member = request->member;
  struct brg_heap *heap = member->heap;
  /* A pause may have just ended a cycle, and the mutator's orders change only at the resume. */
  if (!heap->cycle.marking) member->allocator.born_marks = NULL;
  brg_lock(&heap->space.lock);
  brg_heap_publish(heap, member);
  if (heap->space.stale_mark_words) brg_census_clear_stale(&heap->space, STALE_WORDS_PER_REQUEST);
  uint64_t headroom = brg_pacer_headroom(&heap->pacer, member->ramps.depth > 0);

  /* Late in the budget, collecting is cheaper than trading pages with the system. */
  enum brg_effort effort =
      urgent || headroom > heap->pacer.budget / 2 ? BRG_EFFORT_FULL : BRG_EFFORT_CHEAP;
  request->found_no_page = false;
  if (urgent || request->bytes <= headroom) {
    if (request->bytes <= BRG_MAX_SMALL_BYTES)
      serve_small(request, headroom, effort);
    else
      serve_large(request, effort);
    request->found_no_page = !request->object;
  }
  if (request->object)
    request->ahead = brg_prefault_choose(heap, brg_saturating_sub(headroom, request->bytes));
  brg_unlock(&heap->space.lock);
  return request->object != NULL;
}
