#include "tools/trace/recording.h"

#include <inttypes.h>
#include <stdio.h>

bool trace_say(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  fprintf(stderr, "brigade trace: %s\n", message);
  return false;
}

void recording_report(const struct recording *recording, uint64_t lost_events) {
  if (lost_events > 0) trace_say("lost %" PRIu64 " events; try a larger --buffer", lost_events);
  g_autofree char *quoted = g_shell_quote(recording->directory);
  trace_say("recorded; read it with: brigade timeline %s", quoted);
}
