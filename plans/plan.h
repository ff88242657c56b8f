/* A plan: a few choices over the shared space, tracer and pacer. */
#pragma once

#include <brigade/binding.h>

/* What is known as a full collection begins, if the binding allows moving. */
struct brg_occupancy {
  uint64_t used_bytes;     /* pages that hold any object */
  uint64_t room_bytes;     /* what the last full collection left free */
  uint64_t stranded_bytes; /* free cells of classes that have not needed them since then */
  bool last_resort;        /* an allocation fails unless this collection makes room */
};

struct brg_evacuation {
  bool everything;
  unsigned sixteenths; /* otherwise: empty the blocks that are less full than this */
};

struct brg_plan {
  const char *name;
  unsigned needs; /* of enum brg_allowance */
  bool collects;
  bool has_nursery;
  double copy_reserve; /* the share of the heap that is kept free to copy into */
  struct brg_evacuation (*evacuate)(const struct brg_occupancy *occupancy); /* optional */
};

extern const struct brg_plan brg_plan_sticky_mark_sweep, brg_plan_mark_sweep, brg_plan_semispace,
    brg_plan_nogc;

/* Best first; ends with NULL. */
extern const struct brg_plan *const brg_plans[];
