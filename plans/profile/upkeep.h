/* The profiler's work that waits, or calls malloc or free: growing its tables, and freeing the
 * records of blocks that have ended. */
#pragma once

#include "plans/profile/blocks.h"

bool brg_upkeep_is_due(const struct brg_profile *profile);

/* For a thread in a blocking region. It does nothing unless it is due, or if another is at it. */
void brg_upkeep_run(struct brg_profile *profile);

/* With `upkeep`, or with no other thread left. */
void brg_upkeep_free_ended(struct brg_profile *profile);
