/* Every collection moves every small object. What finds no room stays where it is. */
#include "plans/plan.h"

static struct brg_evacuation evacuate_everything(const struct brg_occupancy *occupancy) {
  (void)occupancy;
  return (struct brg_evacuation){.everything = true};
}

const struct brg_plan brg_plan_semispace = {
    .name = "semispace",
    .needs = BRG_MOVING,
    .collects = true,
    .copy_reserve = 0.5,
    .evacuate = evacuate_everything,
};
