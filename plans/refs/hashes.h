/* Identity hashes. An object that cannot move is hashed by its address. Any other gets a record,
 * found through an index that mutators bring up to date, so a pause only checks the records. */
#pragma once

#include "plans/refs/records.h"
#include "scheduler/support.h"

struct brg_hashes {
  struct brg_records records;
  uint64_t issued;
  /* Open addressing by address; a cell is 0, or one more than a record's position. A cell may be
   * stale, so a match is checked. Records [0, indexed) are in it. */
  size_t *cells;
  size_t cell_count, cells_used, indexed;
  bool checked; /* in this collection */
};

static inline uint64_t brg_hash_of_fixed(brg_ref object) {
  return brg_mix((uintptr_t)object + BRG_GRANULE);
}

/* For running mutators. 0 if the system refuses memory. */
uint64_t brg_hash_of_movable(struct brg_hashes *hashes, brg_ref object);

/* A step for a sentinel, once nothing more will be marked. Returns whether it has spawned work, and
 * so must be called again. */
bool brg_hashes_advance(struct brg_worker *worker, struct brg_hashes *hashes);

void brg_hashes_destroy(struct brg_hashes *hashes);
