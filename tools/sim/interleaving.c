#include "tools/sim/interleaving.h"

#include <glib.h>
#include <math.h>

#include "tools/sim/fiber.h"
#include "tools/trial/failure.h"

enum {
  RELAX_NS = 25000,          /* so that a timed spin ends within a few turns */
  LONG_WORK_NS = 100000,     /* others get on meanwhile, with no need of a preemption */
  MAX_IDLE_STEPS = 20000000, /* without any work being done */
};

/* An exhaustive search replays these, and takes the first option wherever they run out. */
struct choice {
  unsigned taken, options;
};
static GArray *choices;
static unsigned choices_made, preemptions_allowed, preemptions_left;
static bool exhaustive;

static double switch_chance, clock_ns;
static uint64_t idle_steps;
static bool runnable[MAX_FIBERS];
static unsigned runnable_count;

void interleave_randomly(void) {
  exhaustive = false;
  machine_set_discipline(&interleaved_discipline);
}

void interleave_exhaustively(unsigned preemptions) {
  exhaustive = true;
  preemptions_allowed = preemptions;
  if (!choices) choices = g_array_new(false, false, sizeof(struct choice));
  g_array_set_size(choices, 0);
  machine_set_discipline(&interleaved_discipline);
}

bool interleave_next(void) {
  for (; choices->len > 0; g_array_set_size(choices, choices->len - 1)) {
    struct choice *last = &g_array_index(choices, struct choice, choices->len - 1);
    if (++last->taken < last->options) return true;
  }
  return false;
}

static unsigned choose(unsigned options) {
  if (options == 1) return 0;
  if (!exhaustive) return (unsigned)(machine_random() * options);
  if (choices_made == choices->len) g_array_append_vals(choices, &(struct choice){0, options}, 1);
  struct choice choice = g_array_index(choices, struct choice, choices_made++);
  if (choice.options != options) fail("the run cannot be replayed: is the policy deterministic?");
  return choice.taken;
}

/* Counts runnable fibers in a circle, from the current one. */
static void switch_to_runnable(unsigned skipped) {
  unsigned fiber = current_fiber;
  while (!runnable[fiber] || skipped-- > 0) fiber = (fiber + 1) % fiber_count;
  fiber_switch(fiber);
}

static void step(void) {
  clock_ns++;
  if (++idle_steps > MAX_IDLE_STEPS) fail("a hang: threads spin, and no work gets done");
  if (runnable_count == 1) return;
  if (!exhaustive) {
    if (machine_random() < switch_chance) switch_to_runnable(1 + choose(runnable_count - 1));
  } else if (preemptions_left > 0) {
    unsigned skipped = choose(runnable_count);
    preemptions_left -= skipped > 0;
    switch_to_runnable(skipped);
  }
}

static void begin(const struct settings *settings) {
  (void)settings;
  memset(runnable, 0, sizeof runnable);
  runnable[0] = true;
  runnable_count = 1;
  choices_made = 0;
  preemptions_left = preemptions_allowed;
  clock_ns = 0;
  idle_steps = 0;
  /* Some races need two threads in step, and others need one to stall for long. */
  switch_chance = exp2(-1 - 8 * machine_random());
}

static void access_any(const volatile void *address, bool writes) {
  (void)address, (void)writes;
  step();
}

static void work(double duration_ns) {
  clock_ns += duration_ns;
  if (duration_ns > 0) idle_steps = 0;
  if (duration_ns >= LONG_WORK_NS)
    switch_to_runnable(choose(runnable_count));
  else
    step();
}

static void relax(void) { clock_ns += RELAX_NS; }

/* In turn, so that a loop that waits for another thread is not explored for ever. */
static void yield(void) { switch_to_runnable(runnable_count > 1); }

static void sleep_for(double duration_ns) {
  clock_ns += duration_ns;
  yield();
}

static void catch_up(void) {}

static void block(void) {
  runnable[current_fiber] = false;
  if (--runnable_count == 0) fail(ALL_ASLEEP);
  switch_to_runnable(choose(runnable_count));
}

static void unblock(unsigned fiber) {
  runnable[fiber] = true;
  runnable_count++;
}

static int core(void) { return (int)current_fiber; }

static double now_ns(void) { return clock_ns; }

static double cpu_ns(unsigned fiber) {
  (void)fiber;
  return 0;
}

const struct discipline interleaved_discipline = {begin,   access_any, work,     sleep_for,
                                                  relax,   yield,      catch_up, block,
                                                  unblock, core,       now_ns,   cpu_ns};
