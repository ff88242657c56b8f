#include "tools/trace/daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <lttng/lttng.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "probes/lttng/daemon.h"
#include "tools/common/messages.h"

enum { STOP_PATIENCE_MS = 10 * 1000 };

/* The lock file holds the process id of the daemon that `brigade trace` started, if it did. */
struct daemon_lock {
  char *path;
  char *pid_path; /* where a running daemon writes its own id */
  int file;
};

static char *daemon_directory(void) {
  if (getuid() == 0) return g_strdup(BRG_LTTNG_ROOT_DIRECTORY);
  const char *home = brg_lttng_home();
  return g_build_filename(home ? home : g_get_home_dir(), BRG_LTTNG_USER_DIRECTORY, NULL);
}

DaemonLock *daemon_lock(void) {
  g_autofree char *directory = daemon_directory();
  DaemonLock *lock = g_new(DaemonLock, 1);
  lock->path = g_build_filename(directory, "brigade-trace.lock", NULL);
  lock->pid_path = g_build_filename(directory, "lttng-sessiond.pid", NULL);
  g_mkdir_with_parents(directory, getuid() == 0 ? 0755 : 0700);
  lock->file = open(lock->path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (lock->file >= 0 && flock(lock->file, LOCK_EX) == 0) return lock;
  complain("cannot lock %s: %s; LTTNG_HOME or HOME must name a directory that you may write to",
           lock->path, g_strerror(errno));
  daemon_unlock(lock);
  return NULL;
}

void daemon_unlock(DaemonLock *lock) {
  if (lock->file >= 0) close(lock->file);
  g_free(lock->path);
  g_free(lock->pid_path);
  g_free(lock);
}

/* 0 if the file holds none. */
static pid_t read_pid(const char *path) {
  g_autofree char *text = NULL;
  return g_file_get_contents(path, &text, NULL, NULL) ? (pid_t)g_ascii_strtoll(text, NULL, 10) : 0;
}

/* Out of reach of the terminal's Ctrl-C, and without the signals that we hold back. */
static void detach(G_GNUC_UNUSED void *unused) {
  sigset_t none;
  setsid();
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
}

bool daemon_start_if_absent(const DaemonLock *lock) {
  if (lttng_session_daemon_alive() == 1) return true;
  /* With --daemonize, the command returns when the daemon is ready. */
  char *command[] = {"lttng-sessiond", "--daemonize", "--no-kernel", NULL};
  g_autoptr(GError) error = NULL;
  g_autofree char *complaints = NULL;
  int status = 0;
  if (!g_spawn_sync("/", command, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL, detach,
                    NULL, NULL, &complaints, &status, &error))
    return complain("%s; is lttng-tools installed?", error->message);
  if (status != 0)
    return lttng_session_daemon_alive() == 1 || /* the user was quicker */
           complain("lttng-sessiond did not start: %s", g_strstrip(complaints));
  dprintf(lock->file, "%d\n", read_pid(lock->pid_path));
  return true;
}

static bool daemon_is_idle(void) {
  g_autofree struct lttng_session *sessions = NULL;
  return lttng_list_sessions(&sessions) == 0;
}

void daemon_await_answer(void) { daemon_is_idle(); }

void daemon_stop_if_ours_and_idle(const DaemonLock *lock) {
  pid_t ours = read_pid(lock->path);
  if (ours <= 0 || ours != read_pid(lock->pid_path) || !daemon_is_idle()) return;
  /* Wait for its end: a daemon that is going would turn the next recording away. */
  struct pollfd process = {.fd = (int)syscall(SYS_pidfd_open, ours, 0), .events = POLLIN};
  kill(ours, SIGTERM);
  if (process.fd >= 0) {
    poll(&process, 1, STOP_PATIENCE_MS);
    close(process.fd);
  }
  if (ftruncate(lock->file, 0) != 0) complain("cannot clear %s", lock->path);
}
