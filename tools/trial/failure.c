/* A failure may come from a signal, with any lock held, so it is written with dprintf and reads the
 * scheduler's fields as they stand. */
#include "tools/trial/failure.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "scheduler/bucket.h"
#include "scheduler/pool.h"
#include "scheduler/schedule.h"
#include "scheduler/worker.h"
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

void refuse(const char *format, ...) {
  char why[1024];
  FORMAT_INTO(why, format);
  SAY("%s: %s\n", program_invocation_name, why);
  _exit(2);
}

static void show_trial(const struct trial *trial) {
  SAY("  graph %s, policy %s, %u workers, seed %" PRIu64 "\n ",
      trial->graph ? trial->graph->name : "of real collections", trial->policy_text,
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
    SAY("  bucket %s: %s, %" PRIu64 " claims, %zu packets waiting\n", bucket->name,
        brg_bucket_condition(bucket), brg_bucket_claims(bucket), bucket->inbox.size);
  }
  for (unsigned i = 0; i < schedule->seats_used; i++) {
    struct brg_worker *seat = &schedule->seats[i];
    const struct brg_bucket *bucket = seat->bucket;
    SAY("  seat %u: %s, %" PRId64 " packets queued, in bucket %s, %" PRIu64
        " spare claims, %d leases\n",
        i, seat->taken ? "taken" : "free", seat->deque.bottom - seat->deque.top,
        bucket ? bucket->name : "none", seat->spare_claims,
        __builtin_popcountll(seat->leased_sets));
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
  SAY("\nFAILED%s: %s\n", progress, why);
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

void failure_prepare(char **argv) {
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
  alarm(trial ? patience_s : 0);
}

void failure_expect_progress(uint64_t work_ns) {
  alarm(patience_s + (unsigned)MIN(work_ns / 1000000000, 1000000));
}
