/* A scheduler with no heap. */
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/probes/subject/subject.h"

enum { WORKERS = 4, PACKETS_PER_ROUND = 8, WORTH_HELP_NS = 1000 * 1000 * 1000 };

static struct brg_pool *pool;
static struct brg_schedule *schedule;
static struct brg_context_set *scratch;
static _Atomic bool helper_came;

static void leave_context(struct brg_worker *worker, void *context) {
  (void)worker;
  (void)context;
}

/* The main thread stays in its packet until a helper has run one, so every round wakes one. */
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

struct brg_schedule *run_rounds(long count) {
  if (!schedule) start_scheduler();
  for (long i = 0; i < count; i++) {
    helper_came = false;
    brg_schedule_expect(schedule, WORTH_HELP_NS);
    brg_schedule_run(schedule);
  }
  return schedule;
}

void end_rounds(void) {
  brg_schedule_destroy(schedule);
  brg_pool_destroy(pool);
}
