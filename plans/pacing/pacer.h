/* Decides when to collect, how much of the heap, and how much memory to keep. It is pure: counters
 * in, decisions out. Sizes are bytes of objects; costs are in units of about a nanosecond. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct brg_pacer_config {
  uint64_t min_bytes, max_bytes;
  uint64_t soft_max_bytes; /* 0 if there is none */
  uint64_t overhead_percent;
  double retained;     /* the share of one cycle's heap size that the next has at least */
  double copy_reserve; /* the share of the heap that a collection needs free */
  double free_reserve; /* the share of the free space to leave unallocated */
  bool has_nursery;
  unsigned fixed_nurseries; /* if not 0, so many follow each full collection, whatever they cost */
};

/* What a collection found. */
struct brg_outcome {
  bool full;
  uint64_t live_bytes, live_cost;         /* all that is now old, and the cost of tracing it */
  uint64_t promoted_bytes, promoted_cost; /* the part that was young */
  uint64_t discounted_bytes;              /* so much of what is live earns no room */
  uint64_t outside_bytes;                 /* scanned outside the heap, which earns some */
  uint64_t remembered_cost;               /* of a nursery collection's dirty cards and roots */
  uint64_t floating_bytes; /* the part allocated during marking, and so kept unseen */
  unsigned mutators;
};

/* Since the last collection. All saturate. */
struct brg_slice {
  uint64_t allocated, suspended, resumed; /* on the heap and off it */
  uint64_t on_heap;
};

struct brg_pacer {
  struct brg_pacer_config config;
  struct brg_slice slice;

  /* Decisions. */
  uint64_t budget; /* see brg_pacer_headroom */
  bool next_is_full;
  uint64_t keep_bytes; /* memory beyond this goes back to the system */
  uint64_t runway;     /* concurrent marking starts this much before a collection is due */

  /* Off-heap bytes: all of them; those that have outlasted a collection; and a full one. */
  uint64_t external, external_old, external_lasting;

  /* A cycle runs from one full collection to the next. */
  uint64_t target_bytes; /* its heap size */
  uint64_t cycle_room;   /* its first budget */
  uint64_t cycle_cost, cycle_bytes;
  uint64_t live_bytes, live_cost, nursery_cost, remembered_cost; /* as last seen */
  unsigned cycle_nurseries;
  unsigned nursery_setback, fulls_before_nursery;
};

void brg_pacer_init(struct brg_pacer *pacer, struct brg_pacer_config config);

void brg_pacer_rebound(struct brg_pacer *pacer, uint64_t min_bytes, uint64_t max_bytes);

void brg_pacer_allocate(struct brg_pacer *pacer, uint64_t bytes, bool suspended);
void brg_pacer_allocate_external(struct brg_pacer *pacer, uint64_t bytes, bool suspended);
void brg_pacer_free_external(struct brg_pacer *pacer, uint64_t bytes);
void brg_pacer_refund(struct brg_pacer *pacer, uint64_t bytes); /* freed on the heap, by the VM */
void brg_pacer_resume(struct brg_pacer *pacer, uint64_t bytes);

/* allocated - suspended + resumed */
uint64_t brg_pacer_owed(const struct brg_pacer *pacer);

/* What may still be allocated before a collection is due. Suspended bytes that have not been
 * resumed are presumed live, and so earn their overhead. `suspended` allocation meets only the soft
 * limit, and a collection that resumed work has brought near. */
uint64_t brg_pacer_headroom(const struct brg_pacer *pacer, bool suspended);

/* An allocation has found no free page. If that is well short of the budget, the rest is stranded
 * in blocks of other sizes, which a nursery collection cannot help and may have caused. */
void brg_pacer_ran_out(struct brg_pacer *pacer);

/* `next_is_full`, unless what has happened since calls for a full collection. */
bool brg_pacer_wants_full(const struct brg_pacer *pacer);

uint64_t brg_pacer_expected_cost(const struct brg_pacer *pacer, bool full);

/* Whether concurrent marking that began when `owed_before` was owed has fallen behind allocation.
 * `done` and `expected` are its progress, and that of the whole, in any one unit. A
 * `suspended` mutator answers only for resumed work and the soft limit. */
bool brg_pacer_marking_lags(const struct brg_pacer *pacer, bool suspended, uint64_t owed_before,
                            uint64_t done, uint64_t expected);

/* Whether twice the budget has really been allocated, so that mutators must wait for the marking.
 */
bool brg_pacer_is_overdrawn(const struct brg_pacer *pacer);

void brg_pacer_collected(struct brg_pacer *pacer, const struct brg_outcome *outcome);
