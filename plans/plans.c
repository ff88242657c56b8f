#include "plans/plan.h"

const struct brg_plan *const brg_plans[] = {
    &brg_plan_sticky_mark_sweep, &brg_plan_mark_sweep, &brg_plan_semispace, &brg_plan_nogc, NULL,
};
