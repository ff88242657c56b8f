/* What `brigade trace` is asked for, and its two recorders. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "tools/common/messages.h"

/* As for env and timeout: a status that tells our failures from those of the command. */
enum { EXIT_CANNOT_RECORD = 125 };

struct recording {
  const char *directory; /* absolute; exists, and is empty at first */
  uint64_t buffer_bytes; /* for each CPU; a power of two */
};

/* Each returns the exit status of `brigade trace`. */
int record_command(const struct recording *recording, char **command);
int record_process(const struct recording *recording, pid_t pid);

/* Tells the user where the events went, and of any that were lost. */
void recording_report(const struct recording *recording, uint64_t lost_events);
