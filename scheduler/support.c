#include "scheduler/support.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "scheduler/atomics.h"

enum brg_status brg_fail(struct brg_error *error, enum brg_status status, const char *format, ...) {
  if (!error) return status;
  error->status = status;
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(error->message, sizeof error->message, format, arguments);
  va_end(arguments);
  return status;
}

void brg_report(const char *format, ...) {
  char line[512] = "brigade: ";
  size_t length = strlen(line);
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(line + length, sizeof line - length, format, arguments);
  va_end(arguments);
  length = strlen(line);
  line[length++] = '\n';
  if (write(STDERR_FILENO, line, length) < 0) return; /* there is nowhere else to say it */
}

void brg_broken(const char *invariant) {
  brg_report("broken invariant: %s", invariant);
  abort();
}

void *brg_allocate_lines(size_t count, size_t bytes, struct brg_error *error) {
  size_t total = 0;
  void *memory = NULL;
  if (!__builtin_mul_overflow(count, bytes, &total) && total <= PTRDIFF_MAX) {
    total = brg_round_up(brg_max(total, 1), BRG_CACHE_LINE);
    memory = aligned_alloc(BRG_CACHE_LINE, total);
  }
  if (memory) return memset(memory, 0, total);
  brg_fail(error, BRG_NO_MEMORY, "cannot allocate %zu times %zu bytes", count, bytes);
  return NULL;
}
