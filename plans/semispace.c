/* Every collection moves every small object. What finds no room stays where it is. */
#include "plans/plan.h"

static struct brg_evacuation evacuate_everything(const struct brg_occupancy *occupancy) {
  /* With no empty block to move to, only the holes in other blocks can make room. */
  if (occupancy->last_resort) return (struct brg_evacuation){.sixteenths = 16};
  return (struct brg_evacuation){.everything = true};
}

const struct brg_plan brg_plan_semispace = {
    .name = "semispace",
    .needs = BRG_MOVING,
    .collects = true,
    .copy_reserve = 0.5,
    .evacuate = evacuate_everything,
};
