/* The shipped plans, and what any plan asks of a binding. */
#pragma once

#include <brigade/plan.h>

extern const struct brg_plan brg_plan_sticky_mark_sweep, brg_plan_mark_sweep,
    brg_plan_concurrent_mark_sweep, brg_plan_immix, brg_plan_gen_immix, brg_plan_gen_copy,
    brg_plan_semispace, brg_plan_nogc;

/* The best plan that the binding allows. */
const struct brg_plan *brg_plan_choose(unsigned allows, bool short_pauses);

enum brg_status brg_plan_check(const struct brg_plan *plan, unsigned allows,
                               struct brg_error *error);
