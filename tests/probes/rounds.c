/* A program for the tracing tests to record: a scheduler of four workers, with no heap. It follows
 * the commands on its standard input, and answers each with a line of its totals. */
#include <brigade/scheduler.h>
#include <brigade/tracing.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { WORKERS = 4, PACKETS_PER_ROUND = 8, SPELL_NS = 20 * 1000 * 1000 };

static struct brg_pool *pool;
static struct brg_schedule *schedule;
static struct brg_context_set *scratch;
static _Atomic bool helper_came;

static void leave_context(struct brg_worker *worker, void *context) {
  (void)worker;
  (void)context;
}

/* The main thread stays in its packet until a helper has run one, so every round has a steal. */
static void run_chore(struct brg_worker *worker, struct brg_packet *packet) {
  (void)packet;
  brg_lease(worker, scratch);
  if (gettid() != getpid()) helper_came = true;
  while (!helper_came) {
    brg_worker_advice(worker, true);
    usleep(100);
  }
}

static void run_fan_out(struct brg_worker *worker, struct brg_packet *packet) {
  static const struct brg_packet_kind chore = {"chore", run_chore};
  packet->kind = &chore;
  for (int i = 0; i < PACKETS_PER_ROUND; i++)
    if (!brg_spawn(worker, packet)) abort();
}

static void start_scheduler(void) {
  static const struct brg_packet_kind fan_out = {"fan out", run_fan_out};
  pool = brg_pool_create(&(struct brg_pool_spec){.workers = WORKERS, .cpus = WORKERS}, NULL);
  schedule = brg_schedule_create(pool, NULL, NULL);
  struct brg_bucket *chores = brg_bucket_create(
      schedule, &(struct brg_bucket_spec){.name = "chores", .start = {&fan_out}}, NULL);
  struct brg_bucket *tidy =
      brg_bucket_create(schedule, &(struct brg_bucket_spec){.name = "tidy", .after = chores}, NULL);
  scratch = brg_context_set_create(
      schedule, &(struct brg_context_set_spec){"scratch", 8, leave_context, leave_context, tidy},
      NULL);
  brg_pool_start(pool);
}

static void run_rounds(long count) {
  if (!schedule) start_scheduler();
  for (long i = 0; i < count; i++) {
    helper_came = false;
    brg_schedule_expect(schedule, SPELL_NS);
    brg_schedule_run(schedule);
  }
}

static void mark_spans(const char *name, long count) {
  for (long i = 0; i < count; i++) {
    brg_span_begin(name);
    brg_span_end(name);
  }
}

static int64_t cpu_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

static void spin_then_sleep(void) {
  brg_span_begin("spin");
  for (int64_t until = cpu_ns() + SPELL_NS; cpu_ns() < until;) continue;
  brg_span_end("spin");
  brg_span_begin("sleep");
  usleep(SPELL_NS / 1000);
  brg_span_end("sleep");
}

static void mark_span_in_child(void) {
  pid_t child = fork();
  if (child == 0) {
    mark_spans("child", 1);
    _exit(0);
  }
  int status = -1;
  if (waitpid(child, &status, 0) != child || status != 0) abort();
}

static void obey(const char *command, const char *argument) {
  if (strcmp(command, "enable") == 0) brg_tracing_enable();
  if (strcmp(command, "rounds") == 0) run_rounds(strtol(argument, NULL, 10));
  if (strcmp(command, "flood") == 0) mark_spans("flood", strtol(argument, NULL, 10));
  if (strcmp(command, "span") == 0) mark_spans(argument, 1);
  if (strcmp(command, "spell") == 0) spin_then_sleep();
  if (strcmp(command, "fork") == 0) mark_span_in_child();
  if (strcmp(command, "abort") == 0) abort();
}

static void answer(void) {
  struct brg_schedule_stats stats = {0};
  if (schedule) stats = brg_schedule_stats(schedule);
  printf("packet_begin=%" PRIu64 " packet_end=%" PRIu64 " steal=%" PRIu64
         " context_prepare=%" PRIu64 " context_lease=%" PRIu64 " context_release=%" PRIu64 "\n",
         stats.packets, stats.packets, stats.steals, stats.contexts_prepared, stats.contexts_leased,
         stats.contexts_released);
  fflush(stdout);
}

int main(void) {
  pthread_setname_np(pthread_self(), "subject");
  for (char line[256]; fgets(line, sizeof line, stdin); answer()) {
    char *rest = line, *command = strsep(&rest, " \n");
    obey(command, rest ? strsep(&rest, "\n") : "");
  }
  brg_schedule_destroy(schedule);
  brg_pool_destroy(pool);
  return 0;
}
