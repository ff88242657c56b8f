/* Records the probes' events in memory, by standing in for the LTTng provider. */
#pragma once

/* Call both while the scheduler's threads are gone. The second writes the timeline page. */
void capture_begin(void);
void capture_end(const char *title, const char *path);
