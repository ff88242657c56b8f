/* After Blackburn and McKinley: objects of all sizes share a block, memory is reused by the line,
 * and sparse blocks are emptied when there is room to. */
#include "plans/plans.h"

const struct brg_plan brg_plan_immix = {
    .name = "immix",
    .layout = BRG_LINES,
    .copy_reserve = 0.05,
    .evacuate = brg_evacuate_if_stranded,
};

const struct brg_plan brg_plan_gen_immix = {
    .name = "gen-immix",
    .layout = BRG_LINES,
    .nursery = BRG_COPYING_NURSERY,
    .copy_reserve = 0.1,
    .evacuate = brg_evacuate_if_stranded,
};
