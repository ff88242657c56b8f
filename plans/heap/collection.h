/* One collection: a round of the heap's schedule, and the accounts around it. */
#pragma once

#include "plans/heap/heap.h"

struct brg_collection {
  /* What is asked for. */
  const char *cause;
  bool full, last_resort;
  /* What came of it. */
  bool concurrent;
  uint64_t expected_cost, cost;
  uint64_t number, length_ns;
  uint64_t used_before, used_after, live_bytes, moved_bytes, heap_bytes;
  uint64_t floating_bytes; /* of `live_bytes`: allocated during marking, and so kept unseen */
};

/* With the world stopped: makes the heap ready for a trace. */
void brg_collection_prepare(struct brg_member *requester, struct brg_collection *collection);

/* With the world stopped: a whole collection, or the rest of one whose marking has caught up. */
void brg_collection_run(struct brg_member *requester, struct brg_collection *collection);

void brg_collection_log(const struct brg_collection *collection, uint64_t safepoint_ns);
