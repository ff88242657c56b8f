/* Every full collection moves every small object, into the half of the heap that was kept free. */
#include "plans/plans.h"

const struct brg_plan brg_plan_semispace = {
    .name = "semispace",
    .needs = BRG_MOVING,
    .copy_reserve = 0.5,
    .evacuate = brg_evacuate_everything,
};

const struct brg_plan brg_plan_gen_copy = {
    .name = "gen-copy",
    .nursery = BRG_COPYING_NURSERY,
    .copy_reserve = 0.5,
    .evacuate = brg_evacuate_everything,
};
