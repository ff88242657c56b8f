#include "tools/trace/recording.h"

#include <inttypes.h>
#include <stdio.h>

void recording_report(const struct recording *recording, uint64_t lost_events) {
  if (lost_events > 0) complain("lost %" PRIu64 " events; try a larger --buffer", lost_events);
  g_autofree char *quoted = g_shell_quote(recording->directory);
  /* Unescaped, so that it can be pasted. */
  fprintf(stderr, "brigade trace: recorded; read it with: brigade timeline %s\n", quoted);
}
