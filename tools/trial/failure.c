/* A failure may come from a signal, with any lock held, so it is written with dprintf and reads the
 * scheduler's fields as they stand. */
#include "tools/trial/failure.h"

#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "scheduler/bucket.h"
#include "scheduler/pool.h"
#include "scheduler/schedule.h"
#include "scheduler/worker.h"
#include "tools/common/messages.h"
#include "tools/common/text.h"
#include "tools/trial/access.h"

#define SAY(...) dprintf(STDERR_FILENO, __VA_ARGS__)
#define FORMAT_INTO(buffer, format)                             \
  do {                                                          \
    va_list arguments;                                          \
    va_start(arguments, format);                                \
    (void)vsnprintf(buffer, sizeof(buffer), format, arguments); \
    va_end(arguments);                                          \
  } while (0)

static GString *command;
static char progress[128], replay[128];
static const struct trial *_Atomic watched_trial;
static struct brg_schedule *_Atomic watched_schedule;
static unsigned patience_s = 60;
static _Atomic uint64_t ticks_left; /* 0 between trials; relaxed, since it orders nothing */

void refuse(const char *format, ...) {
  char why[1024];
  FORMAT_INTO(why, format);
  complain("%s", why);
  _exit(EXIT_BAD_USAGE);
}

static void show_trial(const struct trial *trial) {
  g_autofree char *graph = printable(trial->graph ? trial->graph->name : "of real collections");
  g_autofree char *policy = printable(trial->policy_text);
  SAY("  graph %s, policy %s, %u workers, seed %" PRIu64 "\n ", graph, policy,
      settings_workers(&trial->settings), trial->settings.seed);
#define SHOW(field, flag, group, initial, ...) \
  if (trial->settings.field != (initial)) SAY(" %s=%g", flag, trial->settings.field);
  SETTINGS(SHOW)
  SAY("\n");
}

static void show_schedule(struct brg_schedule *schedule) {
  SAY("Scheduler: round %" PRIu64
      ", stage %u; %u seated, %u searching, %u called; runner %s; "
      "%u guests asleep; %zu packets in the shared queue\n",
      schedule->rounds + 1, schedule->stage, schedule->seated, schedule->searching,
      brg_parking_calls_pending(&schedule->parking),
      schedule->parking.runner.sleeper.state == BRG_ASLEEP ? "asleep" : "awake",
      schedule->parking.guest_count, schedule->ready.size);
  for (unsigned i = 0; i < schedule->bucket_count; i++) {
    struct brg_bucket *bucket = schedule->buckets[i];
    g_autofree char *name = printable(bucket->name);
    SAY("  bucket %s: %s, %" PRIu64 " claims, %zu packets waiting\n", name,
        brg_bucket_condition(bucket), brg_bucket_claims(bucket), bucket->inbox.size);
  }
  for (unsigned i = 0; i < schedule->seats_used; i++) {
    struct brg_worker *seat = &schedule->seats[i];
    const struct brg_bucket *bucket = seat->bucket;
    g_autofree char *name = printable(bucket ? bucket->name : "none");
    SAY("  seat %u: %s, %" PRId64 " packets queued, in bucket %s, %" PRIu64
        " spare claims, %d leases\n",
        i, seat->taken ? "taken" : "free", seat->deque.bottom - seat->deque.top, name,
        seat->spare_claims, __builtin_popcountll(seat->leased_sets));
  }
  for (unsigned i = 0; i < schedule->pool->started; i++)
    if (!(schedule->pool->idle[i / 64] >> i % 64 & 1)) SAY("  helper %u is not idle\n", i + 1);
}

void fail(const char *format, ...) {
  static atomic_flag failing = ATOMIC_FLAG_INIT;
  alarm(10); /* in case the report itself gets stuck */
  (void)signal(SIGALRM, SIG_DFL);
  while (atomic_flag_test_and_set(&failing)) pause();
  machine_watches_atomics = false;
  char why[512];
  FORMAT_INTO(why, format);
  g_autofree char *text = printable(why);
  SAY("\nFAILED%s: %s\n", progress, text);
  if (watched_trial) show_trial(watched_trial);
  SAY("Repeat with: %s%s\n", command->str, replay);
  if (watched_schedule) show_schedule(watched_schedule);
  _exit(1);
}

static void on_signal(int number) {
  /* NOLINTBEGIN(bugprone-signal-handler,cert-sig30-c): the process ends here anyway */
  if (number == SIGALRM) fail("a hang: no progress for %u s", patience_s);
  fail("%s", strsignal(number));
  /* NOLINTEND(bugprone-signal-handler,cert-sig30-c) */
}

/* Counts the seconds in which the process ran, so that one that was suspended has not hung. A timer
 * signal would instead interrupt sleepers, and make up for a lost wake-up. */
static void *count_down(void *unused) {
  for (;; sleep(1)) {
    uint64_t left = atomic_load_explicit(&ticks_left, memory_order_relaxed);
    if (left > 0 &&
        atomic_compare_exchange_strong_explicit(&ticks_left, &left, left - 1, memory_order_relaxed,
                                                memory_order_relaxed) &&
        left == 1)
      kill(getpid(), SIGALRM);
  }
  return unused;
}

static void set_ticks(uint64_t ticks) {
  atomic_store_explicit(&ticks_left, ticks, memory_order_relaxed);
}

void failure_prepare(char **argv) {
  guard_output(EXIT_BAD_USAGE);
  pthread_t watchdog;
  if (pthread_create(&watchdog, NULL, count_down, NULL) != 0)
    refuse("the system refuses to start a thread");
  pthread_detach(watchdog);
  command = g_string_new(argv[0]);
  for (char **word = argv + 1; *word; word++) {
    if (strcmp(*word, "--") == 0) continue; /* flags are added after the rest */
    bool plain =
        **word && !(*word)[strspn(*word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_=.,:/")];
    g_autofree char *quoted = g_shell_quote(*word);
    g_string_append_printf(command, " %s", plain ? *word : quoted);
  }
  static const int signals[] = {SIGALRM, SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL};
  for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
    sigaction(signals[i], &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_NODEFER},
              NULL);
}

void failure_set_progress(const char *format, ...) { FORMAT_INTO(progress, format); }
void failure_set_replay(const char *format, ...) { FORMAT_INTO(replay, format); }
void failure_watch_schedule(struct brg_schedule *schedule) { watched_schedule = schedule; }
void failure_set_patience(unsigned seconds) { patience_s = seconds; }

void failure_watch_trial(const struct trial *trial) {
  watched_trial = trial;
  set_ticks(trial ? patience_s + 1 : 0);
}

void failure_expect_progress(uint64_t work_ns) { set_ticks(patience_s + 1 + work_ns / 1000000000); }
