/* An LTTng session that records the programs which carry its number in their environment. It is
 * made through liblttng-ctl, because `lttng create` would replace the user's current session. */
#pragma once

#include "tools/trace/recording.h"

struct session {
  char name[48];
  uint64_t number;
};

/* Says why on failure, and then leaves nothing behind. */
bool session_start(struct session *session, const struct recording *recording);

/* Returns once all events are on disk. */
bool session_finish(const struct session *session, uint64_t *lost_events);
