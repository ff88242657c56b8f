/* What `brigade trace` is asked for, and its two recorders. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* As for env and timeout: statuses that tell our failures from those of the command. */
enum { EXIT_CANNOT_RECORD = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

struct recording {
  const char *directory; /* absolute; exists, and is empty at first */
  uint64_t buffer_bytes; /* for each CPU; a power of two */
};

/* Each returns the exit status of `brigade trace`. */
int record_command(const struct recording *recording, char **command);
int record_process(const struct recording *recording, pid_t pid);

/* Writes a line to standard error. Returns false, for a caller that is giving up. */
G_GNUC_PRINTF(1, 2) bool trace_say(const char *format, ...);

/* Tells the user where the events went, and of any that were lost. */
void recording_report(const struct recording *recording, uint64_t lost_events);
