/* Records a running process through its USDT probes, with bpftrace. */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/trace/transcript.h"

/* Shared with the signal handler. */
static struct window window = {.until_ns = UINT64_MAX};
static _Atomic pid_t bpftrace;

static bool was_stopped(void) { return window.until_ns != UINT64_MAX; }

static void stop(G_GNUC_UNUSED int number) {
  if (was_stopped()) return;
  window.until_ns = window_now_ns();
  if (bpftrace > 0) kill(bpftrace, SIGINT);
}

/* bpftrace must hear of Ctrl-C only from us, once the window is shut, and must not outlive us. */
static void tie_to_parent(G_GNUC_UNUSED void *unused) {
  setsid();
  prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static bool can_attach(pid_t pid) {
  if (kill(pid, 0) != 0 && errno == ESRCH) return complain("there is no process %d", pid);
  if (geteuid() != 0)
    return complain("--usdt needs root; `brigade trace -- COMMAND` works for any user");
  return true;
}

/* Returns its standard output. Its complaints go to ours. */
static FILE *start_bpftrace(pid_t pid, uint64_t buffer_bytes) {
  g_autofree char *target = g_strdup_printf("%d", pid), *program = transcript_program();
  g_autofree char *pages = g_strdup_printf("%" PRIu64, buffer_bytes / (uint64_t)getpagesize());
  g_auto(GStrv) environment =
      g_environ_setenv(g_get_environ(), "BPFTRACE_PERF_RB_PAGES", pages, true);
  char *command[] = {"bpftrace", "-q", "-p", target, "-e", program, NULL};
  g_autoptr(GError) error = NULL;
  GPid child;
  int output;
  if (!g_spawn_async_with_pipes(NULL, command, environment,
                                G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, tie_to_parent,
                                NULL, &child, NULL, &output, NULL, &error)) {
    complain("%s; is bpftrace installed?", error->message);
    return NULL;
  }
  bpftrace = child;
  return fdopen(output, "r");
}

static bool bpftrace_ended_well(void) {
  int status = 0;
  waitpid(atomic_exchange(&bpftrace, 0), &status, 0);
  return status == 0;
}

int record_process(const struct recording *recording, pid_t pid) {
  FILE *output = can_attach(pid) ? start_bpftrace(pid, recording->buffer_bytes) : NULL;
  if (!output) return EXIT_CANNOT_RECORD;
  struct sigaction stopping = {.sa_handler = stop, .sa_flags = SA_RESTART};
  sigaction(SIGINT, &stopping, NULL);
  sigaction(SIGTERM, &stopping, NULL);
  if (signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaction(SIGHUP, &stopping, NULL); /* mind nohup */
  signal(SIGPIPE, SIG_IGN);

  bool attached = transcript_await_start(output) && !was_stopped(), written = false;
  uint64_t lost_events = 0;
  if (attached) {
    window.from_ns = window_now_ns();
    complain("recording process %d until it ends; Ctrl-C stops", pid);
    g_autofree char *directory = g_build_filename(recording->directory, "usdt", NULL);
    written = transcript_convert(output, &window, directory, &lost_events);
  }
  fclose(output);
  bool whole = bpftrace_ended_well();
  if (written) recording_report(recording, lost_events);
  if (!attached && was_stopped())
    complain("stopped before recording began");
  else if (!attached)
    complain("bpftrace could not attach; does process %d use this version of Brigade?", pid);
  else if (!whole)
    complain("bpftrace failed, so the recording ends early");
  return written && whole ? 0 : EXIT_CANNOT_RECORD;
}
