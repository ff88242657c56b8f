/* A program for the timeline's tests to record: a real heap whose pauses can be made slow in known
 * ways. It follows its arguments in order, and prints a line of JSON for each. */
#include <brigade/brigade.h>
#include <brigade/tracing.h>
#include <glob.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define HOSTILE "</script><img src=x onerror=alert(1)>\"'&amp;\\\n\033[31m%s\xff é"

enum { MS = 1000000, CHAIN_LINKS = 40, TEAM_PACKETS = 6, TEAM_ROUNDS = 50 };

static struct brg_heap *heap;
static struct brg_mutator *mutator;
static struct brg_bucket *bucket; /* the VM's own */
static pthread_t main_thread;
static _Atomic int64_t planted_ns; /* how much of the last pause was our doing */
static _Atomic bool ready, done;

static uint64_t read_clock(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (uint64_t)time.tv_sec * 1000 * MS + (uint64_t)time.tv_nsec;
}

static void burn(uint64_t cpu_ns) {
  uint64_t until = read_clock(CLOCK_THREAD_CPUTIME_ID) + cpu_ns;
  while (read_clock(CLOCK_THREAD_CPUTIME_ID) < until) {
  }
}

static void collect_with(const struct brg_packet_kind *kind, uintptr_t word) {
  if (brg_submit(bucket, (struct brg_packet){kind, {{word}}}) != BRG_OK) abort();
  brg_collect(mutator);
}

static void spawn_copies(struct brg_worker *worker, struct brg_packet *packet) {
  uintptr_t count = packet->words[0].number;
  packet->words[0].number = 0;
  for (uintptr_t i = 0; i < count; i++)
    if (!brg_spawn(worker, packet)) abort();
}

/* ---- The four causes ---- */

static void *dawdle(void *unused) {
  struct brg_mutator *self = brg_attach(heap, NULL, NULL);
  brg_mutator_set_name(self, "dawdler");
  ready = true;
  while (!(__atomic_load_n(&self->state, __ATOMIC_RELAXED) & BRG_STOP_REQUESTED)) sched_yield();
  usleep(20000);
  planted_ns = 20LL * MS;
  brg_poll(self);
  brg_detach(self);
  return unused;
}

static void plant_late_mutator(void) {
  pthread_t thread;
  ready = false;
  pthread_create(&thread, NULL, dawdle, NULL);
  while (!ready) sched_yield();
  brg_collect(mutator);
  pthread_join(thread, NULL);
}

static uint64_t time_off_cpu(void) {
  return read_clock(CLOCK_MONOTONIC) - read_clock(CLOCK_THREAD_CPUTIME_ID);
}

static void run_link(struct brg_worker *worker, struct brg_packet *packet) {
  uint64_t off_ns = time_off_cpu();
  burn(packet->words[1].number);
  if (--packet->words[0].number > 0 && !brg_spawn(worker, packet)) abort();
  planted_ns += (int64_t)(packet->words[1].number - (time_off_cpu() - off_ns));
}

static void collect_with_chain(const struct brg_packet_kind *kind, uintptr_t links) {
  struct brg_packet first = {kind, {{links}, {2ULL * MS / links}}};
  if (brg_submit(bucket, first) != BRG_OK) abort();
  brg_collect(mutator);
}

static void plant_long_packet(void) {
  static const struct brg_packet_kind kind = {"sweep the symbol table", run_link};
  collect_with_chain(&kind, 1);
}

static void plant_serial_stretch(void) {
  static const struct brg_packet_kind kind = {"follow a link", run_link};
  collect_with_chain(&kind, CHAIN_LINKS);
}

static void *hog(void *unused) {
  burn(20ULL * MS);
  done = true;
  return unused;
}

/* Stays runnable while another thread takes its CPU. */
static void run_preempted(struct brg_worker *worker, struct brg_packet *packet) {
  (void)worker;
  (void)packet;
  uint64_t off_ns = time_off_cpu();
  cpu_set_t all, one;
  sched_getaffinity(0, sizeof all, &all);
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
  pthread_t rival;
  done = false;
  pthread_create(&rival, NULL, hog, NULL);
  while (!done) sched_yield();
  pthread_join(rival, NULL);
  sched_setaffinity(0, sizeof all, &all);
  planted_ns = (int64_t)(time_off_cpu() - off_ns);
}

static void plant_descheduled_worker(void) {
  static const struct brg_packet_kind kind = {"unlucky", run_preempted};
  collect_with(&kind, 0);
}

/* A busy machine adds delays of its own, so go on until most of a pause is what was planted. */
static void plant(void (*cause)(void)) {
  for (uint64_t paused_ns = 1; 3 * planted_ns < 2 * (int64_t)paused_ns;) {
    planted_ns = 0;
    paused_ns = brg_heap_stats(heap).paused_ns;
    cause();
    paused_ns = brg_heap_stats(heap).paused_ns - paused_ns;
  }
  planted_ns = 0;
}

/* ---- Other scenes ---- */

/* The main thread stays in its packet until a helper has run one, so every pause has a wake-up. */
static void run_chore(struct brg_worker *worker, struct brg_packet *packet) {
  spawn_copies(worker, packet);
  if (!pthread_equal(pthread_self(), main_thread)) done = true;
  for (usleep(100); !done; usleep(100)) brg_worker_advice(worker, true);
}

static void work_as_a_team(void) {
  static const struct brg_packet_kind kind = {"chore", run_chore};
  for (int round = 0; round < TEAM_ROUNDS; round++) {
    done = false;
    collect_with(&kind, TEAM_PACKETS);
    usleep(1000);
  }
}

static bool others_are_asleep(void) {
  glob_t tasks;
  glob("/proc/self/task/*/stat", 0, NULL, &tasks);
  size_t awake = 0;
  for (size_t i = 0; i < tasks.gl_pathc; i++) {
    char line[128] = "";
    FILE *file = fopen(tasks.gl_pathv[i], "re");
    awake += file && fgets(line, sizeof line, file) && !strstr(line, ") S ");
    if (file) fclose(file);
  }
  globfree(&tasks);
  return awake == 1;
}

/* Afterwards no wake-up is on its way, so the statistics are final. */
static void let_helpers_park(void) {
  for (int in_a_row = 0; in_a_row < 3; usleep(1000))
    in_a_row = others_are_asleep() ? in_a_row + 1 : 0;
}

static void use_hostile_names(void) {
  static const struct brg_packet_kind kind = {"packet" HOSTILE, run_link};
  brg_mutator_set_name(mutator, "mutator" HOSTILE);
  brg_span_begin("span" HOSTILE);
  collect_with_chain(&kind, 1);
  brg_span_end("span" HOSTILE);
}

static void run_crash(struct brg_worker *worker, struct brg_packet *packet) {
  (void)worker;
  (void)packet;
  raise(SIGKILL);
}

static void scan(brg_ref object, struct brg_visitor *visitor) {
  (void)object;
  (void)visitor;
}

static void open_heap(void) {
  static const struct brg_binding binding = {.scan = scan};
  struct brg_pool *pool = brg_pool_create(&(struct brg_pool_spec){.workers = 4, .cpus = 4}, NULL);
  brg_pool_start(pool);
  heap = brg_heap_create(&(struct brg_heap_spec){.binding = &binding, .pool = pool}, NULL);
  struct brg_bucket_spec spec = {"vm tables", brg_heap_bucket(heap, BRG_BUCKET_TRACE)};
  bucket = brg_bucket_create(brg_heap_schedule(heap), &spec, NULL);
  brg_bucket_wait_for(brg_heap_bucket(heap, BRG_BUCKET_RELEASE), bucket, NULL);
  mutator = brg_attach(heap, NULL, NULL);
  brg_mutator_set_name(mutator, "main");
}

static void follow(const char *scene) {
  static const struct brg_packet_kind crash = {"crash", run_crash}, tiny = {"tiny", spawn_copies};
  static const struct {
    const char *name;
    void (*cause)(void);
  } causes[] = {{"late_mutator", plant_late_mutator},
                {"long_packet", plant_long_packet},
                {"serial_stretch", plant_serial_stretch},
                {"descheduled_worker", plant_descheduled_worker}};
  for (size_t i = 0; i < sizeof causes / sizeof *causes; i++)
    if (strcmp(scene, causes[i].name) == 0) plant(causes[i].cause);
  if (strcmp(scene, "team") == 0) work_as_a_team();
  if (strcmp(scene, "hostile") == 0) use_hostile_names();
  if (strcmp(scene, "crash") == 0) collect_with(&crash, 0);
  if (strcmp(scene, "rest") == 0) let_helpers_park();
  if (strcmp(scene, "wait") == 0) getchar();
  if (strcmp(scene, "new_heap") == 0) {
    brg_detach(mutator);
    open_heap();
  }
  char *end; /* COLLECTIONSxPACKETS */
  for (long left = strtol(scene, &end, 10); left > 0; left--)
    collect_with(&tiny, strtoul(end + 1, NULL, 10));
}

int main(int argc, char **argv) {
  main_thread = pthread_self();
  open_heap();
  for (int i = 1; i < argc; i++) {
    follow(argv[i]);
    struct brg_stats stats = brg_heap_stats(heap);
    struct brg_schedule_stats work = brg_schedule_stats(brg_heap_schedule(heap));
    printf("{\"process\": %d, \"pauses\": %" PRIu64 ", \"collections\": %" PRIu64
           ", \"packets\": %" PRIu64 ", \"steals\": %" PRIu64 ", \"wakeups\": %" PRIu64
           ", \"futile\": %" PRIu64 "}\n",
           getpid(), stats.pauses, stats.collections, work.packets, work.steals, work.wakeups,
           work.futile_wakeups);
    fflush(stdout);
  }
  brg_detach(mutator);
}
