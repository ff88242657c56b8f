/* Errors that are only ever shown, so one code serves for all. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Sets the error, and is false. */
#define timeline_fail(error, ...) \
  (g_set_error(error, g_quark_from_static_string("brigade-timeline"), 0, __VA_ARGS__), (bool)false)
