/* One collection: a round of the heap's schedule. */
#pragma once

#include "plans/heap/heap.h"

struct brg_collection {
  /* What is asked for. */
  const char *cause;
  bool full, last_resort;
  /* What came of it. */
  uint64_t number, length_ns;
  uint64_t used_before, used_after, live_bytes, moved_bytes, heap_bytes;
};

/* Declares the built-in buckets and the copy contexts. */
enum brg_status brg_collection_declare(struct brg_heap *heap, struct brg_error *error);

/* With the world stopped. */
void brg_collection_run(struct brg_member *requester, struct brg_collection *collection);

void brg_collection_log(const struct brg_collection *collection, uint64_t safepoint_ns);
