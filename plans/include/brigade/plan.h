/* A plan: a few choices over the shared space, tracer and pacer. A VM passes its own in the heap's
 * spec; docs/plans.md shows one. */
#pragma once

#include <brigade/binding.h>

/* How small objects lie in a block. */
enum brg_layout {
  BRG_CELLS, /* one size to a block; each dead object's cell is reused */
  BRG_LINES, /* mixed sizes; a line of 256 bytes is reused once all on it have died */
};

/* How young objects are collected on their own. Any nursery needs BRG_BARRIER. */
enum brg_nursery {
  BRG_NO_NURSERY,
  BRG_STICKY_NURSERY,  /* survivors stay where they are, and keep their marks */
  BRG_COPYING_NURSERY, /* survivors move in among the old; needs BRG_MOVING */
};

/* What is known as a full collection begins. */
struct brg_occupancy {
  uint64_t used_bytes;      /* pages that hold any object */
  uint64_t room_bytes;      /* what the last full collection left free */
  uint64_t stranded_bytes;  /* free space within blocks that no allocation has had a use for */
  uint64_t stranded_before; /* the same, at the last full collection, unless that moved objects */
  bool last_resort;         /* an allocation fails unless this collection makes room */
};

/* The small objects that a full collection moves. Any that are pinned, or find no room, stay. */
struct brg_evacuation {
  bool everything;
  unsigned sixteenths; /* otherwise: those of stranded blocks that are less full than this */
};

struct brg_plan {
  const char *name;
  unsigned needs; /* of enum brg_allowance, beyond what the choices below imply */
  bool never_collects;
  enum brg_layout layout;
  enum brg_nursery nursery;
  bool concurrent;     /* marks while mutators run; needs BRG_BARRIER, cells and no nursery */
  double copy_reserve; /* the share of the heap, up to a half, that is kept free to copy into */
  /* Optional, and asked only if the binding allows moving. It runs in the pause, on any worker. */
  struct brg_evacuation (*evacuate)(const struct brg_occupancy *occupancy);
};

/* The shipped plans, best first; NULL past the last. */
BRG_API const struct brg_plan *brg_plan_at(size_t index);

/* The shipped plans' choices for `evacuate`. */
BRG_API struct brg_evacuation brg_evacuate_everything(const struct brg_occupancy *occupancy);
BRG_API struct brg_evacuation brg_evacuate_if_stranded(const struct brg_occupancy *occupancy);
