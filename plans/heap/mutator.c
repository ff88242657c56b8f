#include "plans/heap/mutator.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "plans/heap/heap.h"
#include "plans/trace/cards.h"

struct brg_mutator *brg_attach(struct brg_heap *heap, void *thread, struct brg_error *error) {
  if (pthread_getspecific(heap->member_key)) {
    brg_fail(error, BRG_INVALID, "this thread is already attached to the heap");
    return NULL;
  }
  struct brg_member *member = brg_allocate_lines(1, sizeof *member, error);
  if (!member) return NULL;
  if (pthread_setspecific(heap->member_key, member) != 0) {
    brg_fail(error, BRG_NO_MEMORY, "no memory to attach a thread");
    free(member);
    return NULL;
  }
  member->mutator.heap_base = (uintptr_t)heap->space.arena.base;
  member->mutator.barrier_span = heap->space.arena.span;
  member->heap = heap;
  member->thread = thread;
  member->allocator.buffers = member->mutator.buffers;
  prctl(PR_GET_NAME, member->name);
  brg_world_join(&heap->world, member);
  return &member->mutator;
}

void brg_detach(struct brg_mutator *mutator) {
  struct brg_member *member = brg_member_of(mutator);
  struct brg_heap *heap = member->heap;
  if (member->blocking_depth > 0) brg_world_turn_running(&heap->world, member);
  brg_lock(&heap->space.lock);
  brg_allocator_retire(&member->allocator, &heap->space);
  brg_heap_publish(heap, member);
  brg_unlock(&heap->space.lock);
  pthread_setspecific(heap->member_key, NULL);
  brg_world_leave(&heap->world, member);
  free(member);
}

void brg_detach_at_exit(void *mutator) { brg_detach(mutator); }

struct brg_heap *brg_mutator_heap(const struct brg_mutator *mutator) {
  return brg_member_of(mutator)->heap;
}

void *brg_mutator_thread(const struct brg_mutator *mutator) {
  return brg_member_of(mutator)->thread;
}

void brg_mutator_set_name(struct brg_mutator *mutator, const char *name) {
  struct brg_member *member = brg_member_of(mutator);
  brg_lock(&member->heap->world.lock);
  (void)snprintf(member->name, sizeof member->name, "%s", name);
  brg_unlock(&member->heap->world.lock);
}

void brg_blocking_begin(struct brg_mutator *mutator) {
  struct brg_member *member = brg_member_of(mutator);
  if (member->blocking_depth++ == 0) brg_world_turn_safe(&member->heap->world, member);
}

void brg_blocking_end(struct brg_mutator *mutator) {
  struct brg_member *member = brg_member_of(mutator);
  BRG_CHECK("mutator.blocking-ends-after-it-begins", member->blocking_depth > 0);
  if (--member->blocking_depth == 0) brg_world_turn_running(&member->heap->world, member);
}

void brg_poll_slow(struct brg_mutator *mutator) {
  brg_blocking_begin(mutator);
  brg_blocking_end(mutator);
}

void brg_write_barrier_slow(struct brg_mutator *mutator, brg_ref holder, const void *slot,
                            brg_ref old) {
  (void)old; /* only a snapshot needs it */
  if (mutator->cards)
    brg_cards_dirty_slot(&brg_member_of(mutator)->heap->space.arena, holder, slot);
}
