/* Virtual time: cores, one run queue with time slices, and the costs of the settings.
 *
 * Each thread has its own clock, and the earliest runs next. A thread that is ahead of the others
 * is busy until its clock, so taking its core only postpones what it still owes. A neighbour is a
 * thread that owes infinite work. */
#include <glib.h>
#include <math.h>

#include "tools/sim/cache.h"
#include "tools/sim/fiber.h"
#include "tools/trial/failure.h"

enum {
  MAX_THREADS = 1024, /* a power of two; the neighbours come last */
  YIELD_NS = 300,
  /* A thread that moves no cache line may get this far ahead before another runs. */
  LEAD_NS = 500,
  /* A spin loop that sees nothing new is charged this many turns for each one simulated. */
  IDLE_TURNS = 16,
};
_Static_assert(MAX_FIBERS + MAX_BUSY <= MAX_THREADS, "every thread needs a place");

enum state { BLOCKED, SLEEPING, QUEUED, RUNNING };

static struct thread {
  enum state state;
  double clock_ns; /* running: busy until then; sleeping: until then */
  double owed_ns;  /* off a core: the work that it was in the middle of */
  double since_ns; /* running: when it got its core */
  double slice_end_ns, cpu_ns;
  unsigned core;
  unsigned hits; /* since it last relaxed; 0 if it has since done anything else */
} threads[MAX_THREADS];

static const struct settings *settings;
static struct thread *cores[BRG_MAX_WORKERS];
static GQueue run_queue;
static unsigned live_fibers; /* not blocked */

/* A tournament of the times at which each thread next needs attention. The root is entry 1. */
static struct entry {
  double time_ns;
  unsigned thread;
} agenda[2 * MAX_THREADS];
static unsigned leaves;

static struct thread *self(void) { return &threads[current_fiber]; }

static void enter(const struct thread *thread) {
  unsigned index = (unsigned)(thread - threads), node = leaves + index;
  double time_ns = thread->state == RUNNING    ? MIN(thread->clock_ns, thread->slice_end_ns)
                   : thread->state == SLEEPING ? thread->clock_ns
                                               : INFINITY;
  agenda[node] = (struct entry){time_ns, index};
  for (; node > 1; node /= 2) {
    const struct entry *left = &agenda[node & ~1U], *right = left + 1;
    agenda[node / 2] = right->time_ns < left->time_ns ? *right : *left;
  }
}

/* ---- The operating system ---- */

static void give_core(struct thread *thread, unsigned core, double now_ns) {
  cores[core] = thread;
  thread->state = RUNNING;
  thread->core = core;
  thread->since_ns = now_ns;
  thread->clock_ns = now_ns + thread->owed_ns;
  thread->slice_end_ns = now_ns + 1000 * settings->slice_us;
  enter(thread);
}

static void take_core(struct thread *thread, enum state state, double now_ns) {
  cores[thread->core] = NULL;
  thread->state = state;
  thread->cpu_ns += now_ns - thread->since_ns;
  thread->owed_ns = thread->clock_ns - now_ns;
  enter(thread);
}

static void hand_on_core(struct thread *thread, enum state state, double now_ns) {
  unsigned core = thread->core;
  take_core(thread, state, now_ns);
  if (state == QUEUED) g_queue_push_tail(&run_queue, thread);
  if (run_queue.length) give_core(g_queue_pop_head(&run_queue), core, now_ns);
}

/* The first from `start` on, in a circle; -1 if all are busy. */
static int idle_core(unsigned start) {
  unsigned count = (unsigned)settings->cores;
  for (unsigned i = 0; i < count; i++)
    if (!cores[(start + i) % count]) return (int)((start + i) % count);
  return -1;
}

static void place(struct thread *thread, double now_ns) {
  int idle = idle_core(thread->core);
  if (idle >= 0) {
    give_core(thread, (unsigned)idle, now_ns);
  } else if (machine_random() < settings->wake_preempts) {
    struct thread *victim = cores[thread->core];
    take_core(victim, QUEUED, now_ns);
    g_queue_push_head(&run_queue, victim);
    give_core(thread, victim->core, now_ns);
  } else {
    thread->state = QUEUED;
    g_queue_push_tail(&run_queue, thread);
    enter(thread);
  }
}

static void catch_up(void) {
  if (live_fibers == 0) fail(ALL_ASLEEP);
  for (enter(self());;) {
    struct entry next = agenda[1];
    struct thread *thread = &threads[next.thread];
    if (thread->state == SLEEPING) {
      place(thread, next.time_ns);
    } else if (next.time_ns < thread->clock_ns) {
      hand_on_core(thread, QUEUED, next.time_ns);
    } else {
      fiber_switch(next.thread);
      return;
    }
  }
}

static void begin(const struct settings *given) {
  settings = given;
  unsigned fibers = settings_workers(given) + (unsigned)given->guests;
  for (leaves = 1; leaves < fibers + given->busy;) leaves *= 2;
  for (unsigned i = 0; i < 2 * leaves; i++) agenda[i].time_ns = INFINITY;
  memset(threads, 0, sizeof threads);
  memset(cores, 0, sizeof cores);
  g_queue_clear(&run_queue);
  cache_reset();
  live_fibers = 1;
  give_core(self(), 0, 0);
  for (struct thread *busy = threads + fibers; busy < threads + fibers + (size_t)given->busy;
       busy++) {
    *busy = (struct thread){SLEEPING, machine_random() * 1000 * given->slice_us, INFINITY};
    enter(busy);
  }
}

/* ---- What a thread does ---- */

/* The agenda holds this thread at the time of its last catching up, which was then the earliest. */
static void spend(double duration_ns) {
  self()->clock_ns += duration_ns;
  if (self()->clock_ns > agenda[1].time_ns + LEAD_NS) catch_up();
}

/* The operation itself takes place last, when the line has arrived. */
static void access_line(const volatile void *address, bool writes) {
  struct thread *thread = self();
  spend(settings->access_ns);
  if (cache_hits(address, writes, thread->core)) {
    thread->hits = writes || !thread->hits ? 0 : thread->hits + 1;
    return;
  }
  thread->hits = 0;
  catch_up();
  thread->clock_ns =
      cache_fetch(address, writes, thread->core, thread->clock_ns, settings->line_ns);
  catch_up();
}

static void relax(void) {
  spend(settings->relax_ns + self()->hits * settings->access_ns * (IDLE_TURNS - 1));
  self()->hits = 1;
}

static void yield(void) {
  spend(YIELD_NS);
  catch_up();
  hand_on_core(self(), QUEUED, self()->clock_ns);
  catch_up();
}

static void sleep_for(double duration_ns) {
  catch_up();
  hand_on_core(self(), SLEEPING, self()->clock_ns);
  self()->clock_ns += duration_ns;
  catch_up();
}

static void block(void) {
  live_fibers--;
  hand_on_core(self(), BLOCKED, self()->clock_ns);
  catch_up();
}

/* Most of a wake-up's cost lies in rousing an idle core. */
static void unblock(unsigned fiber) {
  struct thread *woken = &threads[fiber];
  unsigned count = (unsigned)settings->cores;
  bool crowded = idle_core(woken->core) < 0;
  if (crowded) {
    bool stays = count == 1 || machine_random() < settings->wake_affine;
    woken->core =
        (self()->core + (stays ? 0 : 1 + (unsigned)(machine_random() * (count - 1)))) % count;
  }
  double latency_ns = crowded ? settings->busy_latency_ns : settings->latency_ns;
  live_fibers++;
  woken->state = SLEEPING;
  woken->clock_ns = self()->clock_ns + latency_ns * (0.8 + 0.4 * machine_random());
  enter(woken);
  self()->clock_ns += MIN(settings->wake_ns, latency_ns);
}

static int current_core(void) { return (int)self()->core; }

static double now_ns(void) { return self()->clock_ns; }

static double cpu_ns(unsigned fiber) {
  const struct thread *thread = &threads[fiber];
  return thread->cpu_ns + (thread->state == RUNNING ? now_ns() - thread->since_ns : 0);
}

const struct discipline timed_discipline = {begin,   access_line,  spend,    sleep_for,
                                            relax,   yield,        catch_up, block,
                                            unblock, current_core, now_ns,   cpu_ns};
