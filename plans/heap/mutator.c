#include "plans/heap/mutator.h"

#include <brigade/pacing.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "plans/profile/sampler.h"
#include "plans/trace/shade.h"

static _Thread_local struct brg_member *own_members;

/* Its destructor is how a thread's exit is noticed. */
static pthread_key_t exit_key;

/* The VM's own destructors may detach, or use the heap, so this one waits for a later round. */
static void detach_at_exit(void *round) {
  if ((uintptr_t)round == 1 && own_members && pthread_setspecific(exit_key, (void *)2) == 0) return;
  while (own_members) brg_detach(&own_members->mutator);
}

bool brg_exits_watch(void) { return pthread_key_create(&exit_key, detach_at_exit) == 0; }

void brg_exits_forget(void) { pthread_key_delete(exit_key); }

struct brg_member *brg_own_member(const struct brg_heap *heap) {
  struct brg_member *member = own_members;
  while (member && member->heap != heap) member = member->next_of_thread;
  return member;
}

void brg_poll_own_members(void) {
  for (struct brg_member *member = own_members; member; member = member->next_of_thread)
    brg_poll(&member->mutator);
}

struct brg_mutator *brg_attach(struct brg_heap *heap, void *thread, struct brg_error *error) {
  if (brg_own_member(heap)) {
    brg_fail(error, BRG_INVALID, "this thread is already attached to the heap");
    return NULL;
  }
  struct brg_member *member = brg_allocate_lines(1, sizeof *member, error);
  if (!member) return NULL;
  if (heap->binding.allows & BRG_CONSERVATIVE_STACKS) member->stack = &member->own_stack;
  if (pthread_setspecific(exit_key, (void *)1) != 0 ||
      (member->stack && !brg_stack_find_own(member->stack)) ||
      (heap->profile &&
       !(member->sampler = brg_sampler_create(heap->profile, &heap->binding, thread)))) {
    brg_fail(error, BRG_NO_MEMORY, "the system refuses what it takes to attach a thread");
    free(member);
    return NULL;
  }
  member->mutator.heap_base = (uintptr_t)heap->space.arena.base;
  member->heap = heap;
  member->thread = thread;
  member->allocator.buffers = member->mutator.buffers;
  member->allocator.run_limit = heap->options.collect_every ? 1 : 0;
  brg_probe_prepare_thread();
  prctl(PR_GET_NAME, member->name);
  member->next_of_thread = own_members;
  own_members = member;
  brg_world_join(&heap->world, member);
  return &member->mutator;
}

void brg_member_wind_up(struct brg_member *member) {
  struct brg_heap *heap = member->heap;
  brg_ramp_unwind(&member->mutator, (struct brg_ramp){0});
  brg_shade_flush(&heap->trace, &member->log);
  if (member->sampler) brg_sampler_leave(member->sampler);
  brg_handles_trim_spare(&heap->handles, &member->spare_handles, 0);
  brg_handles_trim_spare(&heap->pins, &member->spare_pins, 0);
  if (member->disable_depth > 0) brg_sub_relaxed(&heap->disablers, 1);
  brg_lock(&heap->space.lock);
  brg_heap_retire(heap, member);
  brg_unlock(&heap->space.lock);
}

void brg_member_free(struct brg_member *member) {
  free(member->ramps.phases);
  free(member->sampler);
  free(member);
}

void brg_detach(struct brg_mutator *mutator) {
  struct brg_member *member = brg_member_of(mutator), **link = &own_members;
  while (*link && *link != member) link = &(*link)->next_of_thread;
  BRG_CHECK("mutator.detached-by-its-own-thread", *link);
  *link = member->next_of_thread;
  /* Our code may be unloaded before the thread exits. */
  if (!own_members) pthread_setspecific(exit_key, NULL);
  if (member->blocking_depth > 0) brg_world_turn_running(&member->heap->world, member);
  brg_member_wind_up(member);
  brg_world_leave(&member->heap->world, member);
  brg_member_free(member);
}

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

void brg_blocking_call(struct brg_mutator *mutator, void (*body)(void *data), void *data) {
  brg_blocking_begin(mutator);
  body(data);
  brg_blocking_end(mutator);
}

void brg_poll_slow(struct brg_mutator *mutator) {
  brg_blocking_begin(mutator);
  brg_blocking_end(mutator);
}

void brg_park(struct brg_mutator *mutator) {
  struct brg_member *member = brg_member_of(mutator);
  if (brg_is_awaited(mutator)) brg_world_park(&member->heap->world, member);
}

void brg_mutator_nap(struct brg_mutator *mutator) {
  brg_blocking_begin(mutator);
  brg_nap();
  brg_blocking_end(mutator);
}
