/* A pause: stop the mutators, do what it is for, resume. */
#pragma once

#include "plans/heap/request.h"

/* Collects until the request is served. Returns whether its fate is final; it is not if another
 * thread's pause took this one's place, or if collection is disabled. */
bool brg_pause_for(struct brg_request *request);

/* The collection that the pacer has planned; with a concurrent plan, the next step of one. */
void brg_pause_as_planned(struct brg_member *requester);

/* Does that if it is due, or else pays for any marking that is under way, as `bytes` deserve. */
void brg_pause_if_due(struct brg_member *member, size_t bytes);

/* Counts an allocation, on the heap or off it, for the option collect-every. */
static inline void brg_pause_if_counted_out(struct brg_member *member) {
  uint64_t collect_every = member->heap->options.collect_every;
  if (BRG_UNLIKELY(collect_every) && ++member->allocations % collect_every == 0)
    brg_pause_as_planned(member);
}
