/* Keeps pools and schedules usable in a forked child, where helpers are started afresh when they
 * are next wanted. A schedule must have had no packet queued or running at the fork, but threads
 * that no longer exist may have been searching or parked. */
#pragma once

#include <brigade/scheduler.h>

/* A schedule's pool is watched already. Forgetting an unwatched pool does nothing. */
enum brg_status brg_fork_watch_pool(struct brg_pool *pool, struct brg_error *error);
void brg_fork_forget_pool(struct brg_pool *pool);
void brg_fork_watch_schedule(struct brg_schedule *schedule);
void brg_fork_forget_schedule(struct brg_schedule *schedule);
