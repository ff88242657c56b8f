/* For the one thread of a forked child. No packet was queued or running at the fork, but threads
 * that no longer exist may have been searching or parked. */
#pragma once

#include <brigade/scheduler.h>

/* Its helpers are started afresh when they are next wanted. */
void brg_pool_forget_threads(struct brg_pool *pool);

void brg_schedule_forget_threads(struct brg_schedule *schedule);
