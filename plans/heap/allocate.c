/* Allocation's slow path. */
#include <brigade/conservative.h>
#include <string.h>

#include "plans/heap/disable.h"
#include "plans/heap/pause.h"
#include "plans/heap/prefault.h"
#include "plans/heap/profiling.h"
#include "plans/heap/ramp.h"
#include "plans/profile/sampler.h"

bool brg_refill(struct brg_mutator *mutator, enum brg_kind kind, size_t bytes) {
  struct brg_member *member = brg_member_of(mutator);
  /* Those cut runs short, so that the slow path sees the allocations. */
  return !member->allocator.run_limit && !member->sampler &&
         brg_allocator_next_run(&member->allocator, &member->heap->space.arena, kind,
                                brg_size_class_of(bytes));
}

/* Takes a cell without the lock, if the mutator has one within reach. */
static inline brg_ref take_own_cell(struct brg_member *member, enum brg_kind kind, size_t bytes) {
  struct brg_space *space = &member->heap->space;
  struct brg_size_class size = brg_size_class_of(bytes);
  struct brg_buffer *buffer = &member->mutator.buffers[kind][size.index];
  if (buffer->cursor == buffer->limit &&
      !brg_allocator_next_run(&member->allocator, &space->arena, kind, size) &&
      !brg_allocator_next_spare(&member->allocator, space, kind, size))
    return NULL;
  brg_ref object = brg_buffer_take(buffer, size.cell_bytes);
  if (kind != BRG_LEAF) brg_zero_cell((char *)object, size.cell_bytes);
  return object;
}

/* Another thread's pause proves nothing, since others may have taken what it freed. Our own serves
 * the request before anybody resumes, so its failure is final. */
static void serve(struct brg_request *request) {
  struct brg_heap *heap = request->member->heap;
  bool starved = false;
  for (;;) {
    bool may_collect = brg_heap_may_collect(heap);
    /* A concurrent plan keeps to its budget by starting early and by slices, not by refusing. */
    if (brg_request_serve(request, !may_collect || brg_heap_runs_cycles(heap))) break;
    if (!may_collect) {
      brg_add_relaxed(&heap->starved, !starved);
      starved = true;
      if (!brg_await_enabling(request->member)) break;
    }
    if (brg_pause_for(request)) break;
  }
  if (starved) brg_sub_relaxed(&heap->starved, 1);
}

__attribute__((noinline)) static brg_ref allocate_shared(struct brg_member *member,
                                                         enum brg_kind kind, size_t bytes) {
  struct brg_heap *heap = member->heap;
  BRG_CHECK("mutator.allocates-while-running", member->blocking_depth == 0);
  if (member->ramps.depth > 0) brg_ramps_notice_jumps(&member->mutator);
  struct brg_request request = {.member = member, .kind = kind, .bytes = bytes};
  if (bytes <= heap->max_object_bytes) {
    if (brg_heap_runs_cycles(heap)) brg_pause_if_due(member, bytes);
    serve(&request);
  }
  brg_prefault_start(heap, request.ahead);
  if (request.object && kind != BRG_LEAF) memset(request.object, 0, request.stale_bytes);
  if (!request.object && heap->profile) brg_profiling_report_exhaustion(member);
  if (!request.object && heap->binding.out_of_memory)
    heap->binding.out_of_memory(&member->mutator, bytes);
  return request.object;
}

BRG_INLINE brg_ref allocate(struct brg_member *member, enum brg_kind kind, size_t bytes) {
  brg_poll(&member->mutator);
  brg_pause_if_counted_out(member);
  bytes = brg_max(bytes, 1);
  brg_ref object = bytes <= BRG_MAX_SMALL_BYTES ? take_own_cell(member, kind, bytes) : NULL;
  return object ? object : allocate_shared(member, kind, bytes);
}

/* `caller` is the address that the slow path returns to. */
__attribute__((noinline)) static brg_ref allocate_sampled(struct brg_member *member,
                                                          enum brg_kind kind, size_t bytes,
                                                          const void *caller) {
  struct brg_sampler *sampler = member->sampler;
  bool small = bytes <= BRG_MAX_SMALL_BYTES;
  struct brg_size_class size =
      small ? brg_size_class_of(brg_max(bytes, 1))
            : (struct brg_size_class){.cell_bytes = brg_round_up(bytes, BRG_PAGE_BYTES)};
  const struct brg_buffer *buffer = &member->mutator.buffers[kind][size.index];
  size_t run_limit = 0;
  bool chosen = small ? brg_sampler_chooses_cell(sampler, buffer, kind, size, &run_limit)
                      : brg_sampler_chooses(sampler, size.cell_bytes);
  if (!member->heap->options.collect_every) member->allocator.run_limit = run_limit;
  if (chosen) brg_profiling_keep_up(member);
  brg_ref object = allocate(member, kind, bytes);
  if (!member->heap->options.collect_every) member->allocator.run_limit = 0;
  if (!object) return NULL;
  if (small) brg_sampler_count_run(sampler, buffer, kind, size, buffer->cursor);
  if (chosen)
    brg_sampler_record(sampler, object, size.cell_bytes, member->heap->cycle.marking, caller);
  return object;
}

/* A ragged heap comes here every few cells. So the way to the next run makes no call, and a
 * profiler only counts most runs. */
__attribute__((flatten)) brg_ref brg_alloc_slow(struct brg_mutator *mutator, enum brg_kind kind,
                                                size_t bytes) {
  struct brg_member *member = brg_member_of(mutator);
  if (BRG_LIKELY(!member->sampler)) return allocate(member, kind, bytes);
  if (BRG_LIKELY(bytes - 1 < BRG_MAX_SMALL_BYTES)) {
    struct brg_size_class size = brg_size_class_of(bytes);
    const struct brg_buffer *buffer = &mutator->buffers[kind][size.index];
    if (BRG_LIKELY(brg_sampler_passes_run(member->sampler, buffer, kind, size))) {
      brg_ref object = allocate(member, kind, bytes);
      if (object) brg_sampler_count_run(member->sampler, buffer, kind, size, object);
      return object;
    }
  }
  return allocate_sampled(member, kind, bytes, __builtin_return_address(0));
}

/* A cell is aligned as far as its size is, up to a line among lines; a large object to a page. */
brg_ref brg_alloc_aligned(struct brg_mutator *mutator, enum brg_kind kind, size_t bytes,
                          size_t alignment) {
  if (alignment > BRG_PAGE_BYTES || __builtin_popcountll(alignment) != 1) return NULL;
  if (alignment > BRG_LINE_BYTES && brg_member_of(mutator)->heap->space.arena.has_lines)
    bytes = brg_max(bytes, BRG_MAX_SMALL_BYTES + 1);
  return brg_alloc_kind(
      mutator, kind,
      bytes <= BRG_MAX_SMALL_BYTES ? brg_round_up(brg_max(bytes, 1), alignment) : bytes);
}
