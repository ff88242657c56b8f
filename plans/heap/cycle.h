/* Concurrent marking, by snapshot at the beginning.
 *
 * One pause marks the roots. Helpers then drain a concurrent bucket, and a mutator whose allocation
 * outruns them pays by running its packets for a slice. Meanwhile the barrier marks what is
 * overwritten, and new objects are born marked. Once the bucket has drained, a pause gathers what
 * the barriers hold; if that is quickly traced, it goes on to finish as any collection does. */
#pragma once

#include <brigade/scheduler.h>

struct brg_heap;
struct brg_member;

/* It changes only in pauses. */
struct brg_cycle {
  struct brg_schedule *schedule; /* NULL unless the plan is concurrent */
  uint64_t slice_ns;
  bool marking;
  uint64_t owed_before, allocated_before; /* as it began */
  uint64_t expected_progress;             /* the last cycle's turns of the trace loop, or 0 */
};

enum brg_status brg_cycle_declare(struct brg_heap *heap, struct brg_error *error);

/* With the world stopped. */
void brg_cycle_begin(struct brg_member *requester);

/* With the world stopped: marks for a slice, or until it is done. Returns whether it is. */
bool brg_cycle_catch_up(struct brg_heap *heap, bool until_done);

/* With the world stopped: leaves no packet queued or running, and the cycle under way. */
void brg_cycle_settle(struct brg_heap *heap);

/* A running mutator does what it owes for an allocation of `bytes`. Returns whether it is time for
 * a pause. Safepoint. */
bool brg_cycle_pay(struct brg_member *member, size_t bytes);
