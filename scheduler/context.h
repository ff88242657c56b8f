/* Leased contexts. A set has one for each seat, and a worker holds at most one, so a lease always
 * finds one without waiting for a holder. */
#pragma once

#include <brigade/scheduler.h>

#include "scheduler/atomics.h"

struct brg_context_set {
  struct brg_context_set_spec spec;
  unsigned index; /* among the schedule's sets */
  unsigned count;
  size_t stride;
  char *contexts;
  /* Contexts [0, prepared) have been prepared in this round. It may pass `count`. */
  _Atomic unsigned prepared;
  _Atomic uint32_t *states; /* one for each context */
};

void brg_context_set_destroy(struct brg_context_set *set);

/* Gives back all that the worker holds. */
void brg_contexts_return(struct brg_worker *worker);

/* Queues the release of the contexts that are due in a bucket, which is opening. */
void brg_contexts_queue_releases(struct brg_worker *worker, struct brg_bucket *bucket);
