#include "plans/heap/ramp.h"

#include "plans/heap/heap.h"

/* A phase's body runs this far down the stack, so that code which a longjmp has led out of it is
 * still seen to be outside when it has made a few calls. */
enum { STACK_GAP_BYTES = 2048 };

/* So that what was allocated up to now counts towards the phase that it was allocated in. */
static void settle_allocation(struct brg_member *member) {
  brg_allocator_count(&member->allocator);
  if (!member->allocator.consumed) return;
  brg_lock(&member->heap->space.lock);
  brg_heap_publish(member->heap, member);
  brg_unlock(&member->heap->space.lock);
}

static struct brg_ramp begin(struct brg_member *member, uintptr_t frame) {
  struct brg_ramps *ramps = &member->ramps;
  settle_allocation(member);
  /* A hint can be dropped. To end this ramp ends nothing. */
  if (!brg_ramps_push(ramps, frame)) return (struct brg_ramp){SIZE_MAX};
  BRG_PROBE(ramp_up_begin, member->heap->world.source, ramps->depth);
  return (struct brg_ramp){ramps->depth};
}

static struct brg_work end_innermost(struct brg_member *member) {
  struct brg_ramps *ramps = &member->ramps;
  settle_allocation(member);
  struct brg_work work = {brg_ramps_pop(ramps)};
  BRG_PROBE(ramp_up_end, member->heap->world.source, ramps->depth + 1, work.bytes);
  return work;
}

struct brg_ramp brg_ramp_up_begin(struct brg_mutator *mutator) {
  brg_ramps_notice_jumps(mutator);
  return begin(brg_member_of(mutator), 0);
}

struct brg_ramp brg_ramp_current(const struct brg_mutator *mutator) {
  return (struct brg_ramp){brg_member_of(mutator)->ramps.depth};
}

void brg_ramp_unwind(struct brg_mutator *mutator, struct brg_ramp ramp) {
  struct brg_member *member = brg_member_of(mutator);
  while (member->ramps.depth > ramp.depth) brg_ramp_down(member->heap, end_innermost(member));
}

struct brg_work brg_ramp_up_end(struct brg_mutator *mutator, struct brg_ramp ramp) {
  brg_ramp_unwind(mutator, ramp);
  struct brg_member *member = brg_member_of(mutator);
  return ramp.depth > 0 && member->ramps.depth == ramp.depth ? end_innermost(member)
                                                             : (struct brg_work){0};
}

__attribute__((noinline)) static struct brg_work run_phase(struct brg_mutator *mutator,
                                                           void (*body)(struct brg_mutator *mutator,
                                                                        void *data),
                                                           void *data) {
  struct brg_ramp ramp = begin(brg_member_of(mutator), (uintptr_t)__builtin_frame_address(0));
  body(mutator, data);
  return brg_ramp_up_end(mutator, ramp);
}

struct brg_work brg_ramp_up_call(struct brg_mutator *mutator,
                                 void (*body)(struct brg_mutator *mutator, void *data),
                                 void *data) {
  brg_ramps_notice_jumps(mutator);
  void *gap = __builtin_alloca(STACK_GAP_BYTES);
  struct brg_work work = run_phase(mutator, body, data);
  __asm__ volatile("" : : "r"(gap)); /* keeps the gap until now */
  return work;
}

/* A coroutine's stack can look the same, which only resumes the work early. */
void brg_ramps_notice_jumps(struct brg_mutator *mutator) {
  const struct brg_ramps *ramps = &brg_member_of(mutator)->ramps;
  uintptr_t here = (uintptr_t)__builtin_frame_address(0);
  brg_ramp_unwind(mutator, (struct brg_ramp){brg_ramps_depth_at(ramps, here)});
}

void brg_ramp_down(struct brg_heap *heap, struct brg_work work) {
  BRG_PROBE(ramp_down, heap->world.source, work.bytes);
  brg_lock(&heap->space.lock);
  heap->stats.resumed_bytes = brg_saturating_add(heap->stats.resumed_bytes, work.bytes);
  brg_pacer_resume(&heap->pacer, work.bytes);
  brg_unlock(&heap->space.lock);
}
