/* Runs a command inside an LTTng session, and stands in for it: signals go to it, and its end is
 * ours. Signals are held back throughout, so none can leave the session or the daemon behind. */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probes/provider.h"
#include "tools/installation.h"
#include "tools/trace/daemon.h"
#include "tools/trace/session.h"

static const int passed_on[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

struct signals {
  sigset_t held;     /* those passed on, SIGCHLD and SIGPIPE */
  sigset_t original; /* the mask that we were started with */
};

static void hold_signals(struct signals *signals) {
  sigemptyset(&signals->held);
  for (size_t i = 0; i < G_N_ELEMENTS(passed_on); i++) {
    struct sigaction action;
    sigaction(passed_on[i], NULL, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&signals->held, passed_on[i]); /* as under nohup */
  }
  sigaddset(&signals->held, SIGCHLD);
  sigaddset(&signals->held, SIGPIPE);
  signal(SIGCHLD, SIG_DFL); /* were it ignored, the command's status would be thrown away */
  sigprocmask(SIG_BLOCK, &signals->held, &signals->original);
}

/* One that came while the session was being made, or 0. */
static int early_signal(void) {
  sigset_t pending;
  sigpending(&pending);
  for (size_t i = 0; i < G_N_ELEMENTS(passed_on); i++)
    if (sigismember(&pending, passed_on[i])) return passed_on[i];
  return 0;
}

static char **recorded_environment(const struct session *session) {
  g_autofree char *number = g_strdup_printf("%" PRIu64, session->number);
  g_autofree char *provider = installed_library(BRG_PROVIDER_FILE);
  char **variables = g_environ_setenv(g_get_environ(), BRG_RECORDING_VARIABLE, number, true);
  variables = g_environ_setenv(variables, BRG_PROVIDER_VARIABLE, provider, false);
  /* We record no list of loaded objects, and making one slows the start by a millisecond. */
  variables = g_environ_setenv(variables, "LTTNG_UST_WITHOUT_BADDR_STATEDUMP", "1", false);
  /* After its default of 3 s, a program on a busy machine would start unrecorded. */
  return g_environ_setenv(variables, "LTTNG_UST_REGISTER_TIMEOUT", "30000", false);
}

/* Returns 0 or an errno. */
static int spawn(char **command, char **environment, const sigset_t *mask, pid_t *child) {
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  posix_spawnattr_setsigmask(&attributes, mask);
  int problem = posix_spawnp(child, command[0], NULL, &attributes, command, environment);
  posix_spawnattr_destroy(&attributes);
  return problem;
}

/* The terminal sends Ctrl-C and Ctrl-\ to the whole group, so the command has those already. */
static bool came_from_keyboard(const siginfo_t *info) {
  return info->si_code == SI_KERNEL && (info->si_signo == SIGINT || info->si_signo == SIGQUIT);
}

/* Returns a status as from waitpid. */
static int run(char **command, const struct session *session, const struct signals *signals) {
  int early = early_signal();
  if (early) return W_EXITCODE(0, early);
  g_auto(GStrv) environment = recorded_environment(session);
  pid_t child;
  int problem = spawn(command, environment, &signals->original, &child);
  if (problem) return W_EXITCODE(complain_of_exec(command[0], problem), 0);
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t info;
    int number = sigwaitinfo(&signals->held, &info);
    if (number > 0 && number != SIGCHLD && number != SIGPIPE && !came_from_keyboard(&info))
      kill(child, number);
  }
  return status;
}

/* A shell stops its script after Ctrl-C only if the command died of it, so an exit will not do. */
static int die_of(int number) {
  setrlimit(RLIMIT_CORE, &(struct rlimit){0}); /* ours must not replace the command's */
  signal(number, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  raise(number);
  sigprocmask(SIG_UNBLOCK, &only, NULL);
  return 128 + number;
}

/* LTTng's folder stays empty until a program registers. */
static bool remove_if_empty(const struct recording *recording) {
  g_autofree char *traces = g_build_filename(recording->directory, "ust", NULL);
  return rmdir(traces) == 0;
}

int record_command(const struct recording *recording, char **command) {
  daemon_await_answer(); /* while Ctrl-C can still end the wait */
  struct signals signals;
  hold_signals(&signals);
  struct session session;
  if (!session_start(&session, recording)) return EXIT_CANNOT_RECORD;
  int status = run(command, &session, &signals);
  uint64_t lost_events = 0;
  if (!session_finish(&session, &lost_events)) {
    if (status == 0) return EXIT_CANNOT_RECORD;
  } else if (!remove_if_empty(recording)) {
    recording_report(recording, lost_events);
  } else if (status == 0) {
    complain("nothing was recorded: %s created no Brigade heap or schedule", command[0]);
  }
  return WIFSIGNALED(status) ? die_of(WTERMSIG(status)) : WEXITSTATUS(status);
}
