/* Times the scheduler alone on one case, through its public header; prints one JSON line. */
#include <brigade/scheduler.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static double now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void require(bool condition, const char *otherwise) {
  if (condition) return;
  fprintf(stderr, "%s\n", otherwise);
  exit(EXIT_FAILURE);
}

/* ---- Packets ---- */

static void do_nothing(struct brg_worker *worker, struct brg_packet *packet) {
  (void)worker, (void)packet;
}

/* A chain of dependent multiplications. Unlike watching the clock, it makes no progress while its
 * thread is off the CPU. */
static void compute(uintptr_t steps) {
  for (uintptr_t value = 3; steps > 0; steps--) {
    value *= value;
    __asm__ volatile("" : "+r"(value));
  }
}

static uintptr_t steps_per_microsecond(void) {
  enum { STEPS = 1000000, TRIES = 10 };
  double best_ns = 1e18;
  for (int i = 0; i < TRIES; i++) {
    double start = now_ns();
    compute(STEPS);
    double ns = now_ns() - start;
    if (ns < best_ns) best_ns = ns;
  }
  return (uintptr_t)(STEPS * 1e3 / best_ns);
}

enum { DEPTH, STEPS_EACH }; /* the words of a tree's packet */

/* A node of a binary tree of packets. */
static void branch(struct brg_worker *worker, struct brg_packet *packet) {
  compute(packet->words[STEPS_EACH].number);
  if (packet->words[DEPTH].number-- == 0) return;
  for (int child = 0; child < 2; child++) require(brg_spawn(worker, packet), "cannot spawn");
}

static const struct brg_packet_kind empty_kind = {"empty", do_nothing};
static const struct brg_packet_kind branch_kind = {"branch", branch};

/* ---- Timing ---- */

/* `submissions` copies of `packet` are submitted to the last of a chain of buckets, then run. */
struct load {
  unsigned workers, buckets, rounds;
  struct brg_packet packet;
  uint64_t submissions, packets; /* in each round */
};

static double ns_per_round(struct load load) {
  struct brg_error error = {0};
  struct brg_pool *pool = brg_pool_create(&(struct brg_pool_spec){.workers = load.workers}, &error);
  require(pool, error.message);
  brg_pool_start(pool);
  struct brg_schedule *schedule = brg_schedule_create(pool, &(struct brg_schedule_spec){0}, &error);
  require(schedule, error.message);
  struct brg_bucket *last = NULL;
  for (unsigned i = 0; i < load.buckets; i++) {
    last = brg_bucket_create(schedule, &(struct brg_bucket_spec){"stage", .after = last}, &error);
    require(last, error.message);
  }

  double start = now_ns();
  for (unsigned round = 0; round < load.rounds; round++) {
    for (uint64_t i = 0; i < load.submissions; i++)
      require(brg_submit(last, load.packet) == BRG_OK, "cannot submit");
    brg_schedule_run(schedule);
  }
  double ns = now_ns() - start;

  struct brg_schedule_stats stats = brg_schedule_stats(schedule);
  require(stats.rounds == load.rounds && stats.packets == load.packets * load.rounds,
          "the schedule did not run the work that was timed");
  brg_schedule_destroy(schedule);
  brg_pool_destroy(pool);
  return ns / load.rounds;
}

static struct load tree(unsigned workers, uintptr_t depth, uintptr_t steps_each) {
  return (struct load){.workers = workers,
                       .buckets = 1,
                       .rounds = 8,
                       .packet = {&branch_kind, {[DEPTH] = {depth}, [STEPS_EACH] = {steps_each}}},
                       .submissions = 1,
                       .packets = (UINT64_C(2) << depth) - 1};
}

static double ns_per_packet(struct load load) { return ns_per_round(load) / (double)load.packets; }

/* ---- Cases ---- */

static double spawned(void) { return ns_per_packet(tree(1, 19, 0)); }

static double burst(void) {
  enum { PACKETS = 100000 };
  return ns_per_packet((struct load){.workers = 1,
                                     .buckets = 1,
                                     .rounds = 20,
                                     .packet = {&empty_kind},
                                     .submissions = PACKETS,
                                     .packets = PACKETS});
}

static double two_workers(void) {
  uintptr_t steps = steps_per_microsecond();
  return ns_per_round(tree(1, 14, steps)) / ns_per_round(tree(2, 14, steps));
}

static double ten_buckets(void) {
  return ns_per_round((struct load){.workers = 2, .buckets = 10, .rounds = 200000});
}

int main(int argc, char **argv) {
  static const struct {
    const char *name, *figure;
    double (*measure)(void);
  } cases[] = {
      {"spawned", "ns_per_packet", spawned},
      {"burst", "ns_per_packet", burst},
      {"two-workers", "speed_up", two_workers},
      {"ten-buckets", "ns_per_round", ten_buckets},
  };
  for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof *cases; i++)
    if (strcmp(argv[1], cases[i].name) == 0)
      return printf("{\"%s\": %.3f}\n", cases[i].figure, cases[i].measure()) < 0;
  fputs("the scheduler's cases take no flags\n", stderr);
  return 2;
}
