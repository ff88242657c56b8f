#include "plans/plans.h"

#include "scheduler/support.h"

const struct brg_plan *brg_plan_at(size_t index) {
  static const struct brg_plan *const plans[] = {
      &brg_plan_sticky_mark_sweep, &brg_plan_mark_sweep, &brg_plan_concurrent_mark_sweep,
      &brg_plan_gen_immix,         &brg_plan_immix,      &brg_plan_gen_copy,
      &brg_plan_semispace,         &brg_plan_nogc,
  };
  return index < BRG_COUNT_OF(plans) ? plans[index] : NULL;
}

const struct brg_plan *brg_plan_choose(unsigned allows, bool short_pauses) {
  if (short_pauses) return &brg_plan_concurrent_mark_sweep;
  return allows & BRG_BARRIER ? &brg_plan_sticky_mark_sweep : &brg_plan_mark_sweep;
}

static const char *flaw_of(const struct brg_plan *plan) {
  if ((unsigned)plan->layout > BRG_LINES || (unsigned)plan->nursery > BRG_COPYING_NURSERY)
    return "has an unknown layout or nursery";
  if (!(plan->copy_reserve >= 0 && plan->copy_reserve <= 0.5))
    return "needs a copy_reserve from 0 to 0.5";
  if (plan->concurrent && (plan->layout != BRG_CELLS || plan->nursery || plan->never_collects))
    return "is concurrent, so it must collect, and have cells and no nursery";
  return NULL;
}

enum brg_status brg_plan_check(const struct brg_plan *plan, unsigned allows,
                               struct brg_error *error) {
  if (!plan->name) return brg_fail(error, BRG_INVALID, "the plan has no name");
  if (flaw_of(plan))
    return brg_fail(error, BRG_INVALID, "the plan %s %s", plan->name, flaw_of(plan));
  if ((allows & BRG_AMBIGUOUS_SLOTS) && (allows & (BRG_MOVING | BRG_BARRIER)))
    return brg_fail(error, BRG_INVALID, "BRG_AMBIGUOUS_SLOTS rules out BRG_MOVING and BRG_BARRIER");
  if ((allows & BRG_AMBIGUOUS_SLOTS) && plan->layout != BRG_CELLS)
    return brg_fail(error, BRG_INVALID,
                    "option plan: %s needs a binding that knows its slots (no BRG_AMBIGUOUS_SLOTS)",
                    plan->name);
  unsigned needs = plan->needs | (plan->nursery || plan->concurrent ? BRG_BARRIER : 0) |
                   (plan->nursery == BRG_COPYING_NURSERY ? BRG_MOVING : 0);
  unsigned missing = needs & ~allows;
  if (!missing) return BRG_OK;
  return brg_fail(error, BRG_INVALID, "option plan: %s needs a binding that allows %s", plan->name,
                  missing & BRG_MOVING    ? "moving (BRG_MOVING)"
                  : missing & BRG_BARRIER ? "a write barrier (BRG_BARRIER)"
                                          : "more");
}

struct brg_evacuation brg_evacuate_everything(const struct brg_occupancy *occupancy) {
  /* With no empty block to move to, only the holes in other blocks can make room. */
  return occupancy->last_resort ? (struct brg_evacuation){.sixteenths = 16}
                                : (struct brg_evacuation){.everything = true};
}

/* Moving an object costs some ten times as much as marking it, so mild waste must first persist. */
struct brg_evacuation brg_evacuate_if_stranded(const struct brg_occupancy *occupancy) {
  if (occupancy->last_resort) return (struct brg_evacuation){.sixteenths = 16};
  bool severe = occupancy->stranded_bytes > occupancy->room_bytes / 2;
  bool lasting =
      brg_min(occupancy->stranded_bytes, occupancy->stranded_before) > occupancy->room_bytes / 6;
  return (struct brg_evacuation){.sixteenths = severe || lasting ? 11 : 0};
}
