/* Makes sure of a session daemon. One that the user runs is used as it is. One that `brigade trace`
 * has started is stopped by the last `brigade trace` to end, unless it still holds a session. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A lock on the user's daemon, against other runs of `brigade trace`. Hold it from starting the
 * daemon until a session exists, so that nobody stops the daemon as idle in between. */
typedef struct daemon_lock DaemonLock;

/* Says why, and returns NULL, on failure. */
DaemonLock *daemon_lock(void);
void daemon_unlock(DaemonLock *lock);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DaemonLock, daemon_unlock)

/* Returns at once if there is no daemon, and never if it is frozen. */
void daemon_await_answer(void);

bool daemon_start_if_absent(const DaemonLock *lock);
void daemon_stop_if_ours_and_idle(const DaemonLock *lock);
