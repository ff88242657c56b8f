/* The default plans. Objects stay where they are, unless one size class starves while free cells
 * sit in the blocks of others. */
#include "plans/plans.h"

const struct brg_plan brg_plan_mark_sweep = {
    .name = "mark-sweep",
    .evacuate = brg_evacuate_if_stranded,
};

const struct brg_plan brg_plan_sticky_mark_sweep = {
    .name = "sticky-mark-sweep",
    .nursery = BRG_STICKY_NURSERY,
    .evacuate = brg_evacuate_if_stranded,
};

/* It moves objects only when it has to stop the world for a whole collection. */
const struct brg_plan brg_plan_concurrent_mark_sweep = {
    .name = "concurrent-mark-sweep",
    .concurrent = true,
    .evacuate = brg_evacuate_if_stranded,
};
