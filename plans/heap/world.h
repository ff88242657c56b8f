/* The mutators of a heap, and the handshake that stops them.
 *
 * A mutator's state word has BRG_STOP_REQUESTED from the stop request to the resume, and SAFE while
 * it promises not to touch the heap. Both sides change it by read-modify-write, so exactly one of
 * them learns that the other came first: a request awaits the mutators that it found running, and a
 * mutator that turns safe reports in if it finds the request. The resume sets waiting mutators
 * running itself, so each makes progress however soon the next request comes. */
#pragma once

#include <brigade/mutator.h>
#include <brigade/scheduler.h>
#include <urcu/list.h>

#include "plans/pacing/ramp.h"
#include "plans/roots/handles.h"
#include "plans/roots/ranges.h"
#include "plans/spaces/allocator.h"
#include "probes/probe.h"

enum { BRG_NAME_BYTES = 64 };

/* The whole of a mutator. It is its thread's own, except in a pause. */
struct brg_member {
  struct brg_mutator mutator; /* first */
  struct brg_heap *heap;
  void *thread;
  struct brg_member *next_of_thread; /* at other heaps */
  unsigned blocking_depth, disable_depth;
  uint64_t allocations;        /* counted only for collect-every */
  struct brg_chunk *log;       /* of what its barrier has marked */
  struct brg_sampler *sampler; /* NULL unless the heap is profiled */
  uint64_t rests_until_ns;     /* from marking slices */
  struct brg_spare_handles spare_handles, spare_pins;
  struct brg_ramps ramps;
  struct brg_allocator allocator;
  struct cds_list_head link; /* under the world's lock */
  char name[BRG_NAME_BYTES]; /* written under the world's lock */
  struct brg_stack *stack;   /* the one it is on; NULL unless stacks are roots */
  struct brg_stack own_stack;
};

/* How mutators allocate and store until the next pause. */
struct brg_orders {
  const uint8_t *cards;
  uintptr_t barrier_span;
  uint64_t *born_marks;
  bool young_only;
};

struct brg_world {
  struct brg_schedule *schedule; /* where stopped mutators wait, and help */
  struct brg_probe_source source;
  uint64_t stall_warning_ns;
  unsigned cpus;
  void (*interrupt)(struct brg_mutator *requester); /* the binding's */

  struct brg_lock lock;
  struct cds_list_head members; /* fixed once they have all stopped, until the resume */
  struct cds_list_head joining; /* attached in this pause */
  _Atomic unsigned count;       /* of both; a hint outside the lock */
  bool stopping, stopped_surely;
  bool full_wanted;         /* by a mutator whose request this pause serves */
  unsigned insistent;       /* from brg_world_stop_surely to its resume; other requests wait */
  struct brg_orders orders; /* the requester's to change */

  _Alignas(BRG_CACHE_LINE) _Atomic uint32_t awaited;
  _Atomic uint32_t resumes; /* for stopped mutators that sleep rather than help */
};

static inline struct brg_member *brg_member_of(const struct brg_mutator *mutator) {
  return (struct brg_member *)mutator;
}

void brg_world_init(struct brg_world *world, struct brg_schedule *schedule);

/* Joining waits for a pause that is under way. A mutator leaves while running. */
void brg_world_join(struct brg_world *world, struct brg_member *member);
void brg_world_leave(struct brg_world *world, struct brg_member *member);

/* Returns true with all other mutators stopped. If another got there first, waits out that pause,
 * which honours `full`, and returns false. */
bool brg_world_stop(struct brg_world *world, struct brg_member *requester, bool full);
/* The same, but it always stops them itself. A thread that is not attached passes NULL. */
void brg_world_stop_surely(struct brg_world *world, struct brg_member *requester);

void brg_world_resume(struct brg_world *world);

/* Sleeps briefly, for the rare waits that are not worth a wake-up of their own. */
void brg_nap(void);

/* Promises not to touch the heap; takes that back, once no pause is under way. */
void brg_world_turn_safe(struct brg_world *world, struct brg_member *member);
void brg_world_turn_running(struct brg_world *world, struct brg_member *member);

/* Both of those, for a signal handler. */
void brg_world_park(struct brg_world *world, struct brg_member *member);
