#include "tools/common/messages.h"

#include <argp.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/common/text.h"

static int status_if_lost;
static bool has_progress_line;

static void check_output(void) {
  if (fflush(stdout) == 0 && !ferror(stdout)) return;
  complain("cannot write to standard output");
  _exit(status_if_lost);
}

void guard_output(int status) {
  argp_err_exit_status = EXIT_BAD_USAGE;
  status_if_lost = status;
  (void)atexit(check_output);
}

bool complain(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_auto(GStrv) lines = g_strsplit(message, "\n", -1);
  clear_progress();
  fflush(stdout);
  for (char **line = lines; *line; line++) {
    g_autofree char *text = printable(*line);
    fprintf(stderr, "%s: %s\n", program_invocation_name, text);
  }
  return false;
}

int complain_of_exec(const char *program, int cause) {
  complain("cannot run %s: %s", program, g_strerror(cause));
  return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

bool progress_is_shown(void) { return isatty(STDERR_FILENO); }

void show_progress(const char *format, ...) {
  if (!progress_is_shown()) return;
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_autofree char *text = printable(message);
  fprintf(stderr, "\r\033[K%s", text);
  has_progress_line = true;
}

void clear_progress(void) {
  if (has_progress_line) fputs("\r\033[K", stderr);
  has_progress_line = false;
}
