/* The default plans. Objects stay where they are, unless one size class starves while free cells
 * sit in the blocks of others. The sticky form keeps its marks between nursery collections. */
#include "plans/plan.h"

static struct brg_evacuation evacuate_if_stranded(const struct brg_occupancy *occupancy) {
  if (occupancy->last_resort) return (struct brg_evacuation){.sixteenths = 16};
  bool worthwhile = occupancy->stranded_bytes > occupancy->room_bytes / 6;
  return (struct brg_evacuation){.sixteenths = worthwhile ? 11 : 0};
}

const struct brg_plan brg_plan_mark_sweep = {
    .name = "mark-sweep",
    .collects = true,
    .evacuate = evacuate_if_stranded,
};

const struct brg_plan brg_plan_sticky_mark_sweep = {
    .name = "sticky-mark-sweep",
    .needs = BRG_BARRIER,
    .collects = true,
    .has_nursery = true,
    .evacuate = evacuate_if_stranded,
};
