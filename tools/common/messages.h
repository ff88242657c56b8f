/* What a tool tells its user beside its results. Any bytes may be passed: they are shown as text.
 * GLib's g_printerr would not do, since it turns all but ASCII into question marks. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { EXIT_BAD_USAGE = 2, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

/* Call first. Output that is lost then makes the program exit with `status`, however it ends. */
void guard_output(int status);

/* Writes the program's name and a message to standard error. False, for a caller that gives up. */
G_GNUC_PRINTF(1, 2) bool complain(const char *format, ...);

/* Says that exec failed with the errno `cause`, and returns the status that a shell would. */
int complain_of_exec(const char *program, int cause);

/* Sets a GError, and is false. Errors are only ever shown, so one code serves for all. */
#define fail_with(error, ...) \
  (g_set_error(error, g_quark_from_static_string("brigade"), 0, __VA_ARGS__), (bool)false)

/* A line on standard error, if that is a terminal, which the next message replaces. */
bool progress_is_shown(void);
G_GNUC_PRINTF(1, 2) void show_progress(const char *format, ...);
void clear_progress(void);
