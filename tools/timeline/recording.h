/* Reads a recording, as docs/tracing.md describes it, through libbabeltrace2. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "tools/timeline/event.h"

/* Sends the sink every event of Brigade's from the traces below `directory`, and shows progress if
 * stderr is a terminal. Fails if there are none. */
bool recording_read(const char *directory, struct event_sink *sink, GError **error);
