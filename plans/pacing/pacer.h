/* Decides when to collect, how much of the heap, and how much memory to keep. It is pure: counters
 * in, decisions out. Sizes are bytes of objects; costs are in units of about a nanosecond. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct brg_pacer_config {
  uint64_t min_bytes, max_bytes;
  uint64_t overhead_percent;
  double copy_reserve; /* the share of the heap that a collection needs free */
  double free_reserve; /* the share of the free space to leave unallocated */
  bool has_nursery;
};

/* What a collection found. */
struct brg_outcome {
  bool full;
  uint64_t live_bytes, live_cost;         /* all that is now old, and the cost of tracing it */
  uint64_t promoted_bytes, promoted_cost; /* the part that was young */
  uint64_t remembered_cost;               /* of a nursery collection's dirty cards */
  unsigned mutators;
};

struct brg_pacer {
  struct brg_pacer_config config;
  uint64_t allocated; /* since the last collection */

  /* Decisions. */
  uint64_t budget; /* a collection is due once this much is owed */
  bool next_is_full;
  uint64_t keep_bytes; /* memory beyond this goes back to the system */

  /* A cycle runs from one full collection to the next. */
  uint64_t target_bytes; /* its heap size */
  uint64_t cycle_room;   /* its first budget */
  uint64_t cycle_cost, cycle_bytes;
  uint64_t live_cost, nursery_cost, remembered_cost; /* as last seen */
  unsigned cycle_nurseries;
  unsigned nursery_setback, fulls_before_nursery;
};

void brg_pacer_init(struct brg_pacer *pacer, struct brg_pacer_config config);

void brg_pacer_allocate(struct brg_pacer *pacer, uint64_t bytes);

/* What may still be allocated before a collection is due. */
uint64_t brg_pacer_headroom(const struct brg_pacer *pacer);

uint64_t brg_pacer_expected_cost(const struct brg_pacer *pacer, bool full);

void brg_pacer_collected(struct brg_pacer *pacer, const struct brg_outcome *outcome);
