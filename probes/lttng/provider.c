/* libbrigade-lttng.so: the only part of the library that links lttng-ust. */
#include <dlfcn.h>
#include <limits.h>
#include <lttng/ust-abi.h>
#include <lttng/ust-thread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

/* Needs <signal.h>. */
#include <lttng/ust-fork.h>

#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "probes/lttng/daemon.h"
#include "probes/lttng/tracepoints.h"

/* Fixed once the object is loaded. */
static uint64_t recording_number;
static bool fork_is_wrapped; /* by LTTng's own preload, which then calls the hooks itself */

__attribute__((constructor)) static void look_around(void) {
  const char *number = secure_getenv(BRG_RECORDING_VARIABLE);
  recording_number = number ? strtoull(number, NULL, 10) : 0;
  fork_is_wrapped = dlopen("liblttng-ust-fork.so.1", RTLD_LAZY | RTLD_NOLOAD) != NULL;
}

static bool has_daemon_socket(const char *parent, const char *directory) {
  char path[PATH_MAX];
  (void)snprintf(path, sizeof path, "%s/%s/lttng-ust-sock-%d", parent, directory,
                 LTTNG_UST_ABI_MAJOR_VERSION_OLDEST_COMPATIBLE);
  return access(path, F_OK) == 0;
}

static bool daemon_is_running(void) {
  const char *home = brg_lttng_home();
  return has_daemon_socket("", BRG_LTTNG_ROOT_DIRECTORY) ||
         (home && has_daemon_socket(home, BRG_LTTNG_USER_DIRECTORY));
}

/* Each static copy of the library in a process calls the hooks, and lttng-ust's do not nest. */
static _Thread_local unsigned fork_depth;
static _Thread_local sigset_t mask_before_fork;

static void before_fork(void) {
  if (!fork_is_wrapped && fork_depth++ == 0) lttng_ust_before_fork(&mask_before_fork);
}

static void after_fork_in_parent(void) {
  if (!fork_is_wrapped && --fork_depth == 0) lttng_ust_after_fork_parent(&mask_before_fork);
}

static void after_fork_in_child(void) {
  if (!fork_is_wrapped && --fork_depth == 0) lttng_ust_after_fork_child(&mask_before_fork);
}

#define DEFINE_RECORD(name, meaning, fields)                         \
  static void record_##name(const struct brg_event_##name *event) {  \
    lttng_ust_do_tracepoint(brigade, name, event, recording_number); \
  }
BRG_EVENTS(DEFINE_RECORD, OWN_NUMBER, OWN_TEXT)

#define ENTRY(name, meaning, fields) \
  .wants_##name = &lttng_ust_tracepoint_brigade___##name.state, .record_##name = record_##name,

__attribute__((visibility("default")))
const struct brg_provider brg_provider = {.signature = BRG_PROVIDER_SIGNATURE,
                                          .daemon_is_running = daemon_is_running,
                                          .prepare_thread = lttng_ust_init_thread,
                                          .before_fork = before_fork,
                                          .after_fork_in_parent = after_fork_in_parent,
                                          .after_fork_in_child = after_fork_in_child,
                                          BRG_EVENTS(ENTRY, OWN_NUMBER, OWN_TEXT)};
