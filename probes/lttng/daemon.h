/* Where LTTng's session daemons keep their sockets. */
#pragma once

#include <stdlib.h>

#define BRG_LTTNG_ROOT_DIRECTORY "/var/run/lttng"
#define BRG_LTTNG_USER_DIRECTORY ".lttng" /* in brg_lttng_home() */

/* NULL if the environment names none. */
static inline const char *brg_lttng_home(void) {
  const char *home = secure_getenv("LTTNG_HOME");
  return home ? home : secure_getenv("HOME");
}
