/* The trial's machine, on real threads. */
#include "tools/trial/machine.h"

#include <stdatomic.h>
#include <sys/prctl.h>
#include <time.h>

#include "scheduler/platform.h"
#include "tools/trial/failure.h"
#include "tools/trial/faults.h"

/* A longer gap between two readings of the clock means that the thread was off its CPU. */
enum { LONGEST_STEP_NS = 20000 };

bool machine_watches_atomics;
static uint64_t seed;
static _Atomic uint64_t streams; /* relaxed: only their difference matters */
static struct brg_thread neighbours[MAX_BUSY];
static unsigned neighbour_count;
static _Atomic bool over; /* relaxed: the neighbours share nothing else */

static void *burn(void *unused) {
  while (!atomic_load_explicit(&over, memory_order_relaxed)) {
  }
  return unused;
}

void machine_run(const struct settings *settings, void (*body)(void *), void *argument) {
  prctl(PR_SET_TIMERSLACK, 1); /* so that short sleeps are short; new threads inherit it */
  seed = settings->seed;
  streams = 0;
  machine_watches_atomics = settings->preempt > 0;
  over = false;
  for (neighbour_count = 0; neighbour_count < settings->busy; neighbour_count++)
    trial_start_thread(&neighbours[neighbour_count], "busy", burn, NULL);
  body(argument);
  over = true;
  while (neighbour_count > 0) brg_thread_join(&neighbours[--neighbour_count]);
}

void machine_access(const volatile void *address, bool writes) {
  (void)address, (void)writes;
  faults_maybe_preempt();
}

void machine_work(uint64_t duration_ns) {
  if (duration_ns == 0) return;
  for (uint64_t done_ns = 0, last = brg_now_ns(), now; done_ns < duration_ns; last = now) {
    now = brg_now_ns();
    if (now - last < LONGEST_STEP_NS) done_ns += now - last;
  }
}

void machine_sleep(uint64_t duration_ns) {
  nanosleep(
      &(struct timespec){(time_t)(duration_ns / 1000000000), (long)(duration_ns % 1000000000)},
      NULL);
}

double machine_random(void) {
  static _Thread_local uint64_t state, seeded_with = UINT64_MAX;
  if (seeded_with != seed) {
    seeded_with = seed;
    state = seed + (atomic_fetch_add_explicit(&streams, 1, memory_order_relaxed) << 48);
  }
  return next_random(&state);
}

static uint64_t read_clock(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

uint64_t machine_cpu_ns(void) {
  uint64_t burnt_ns = 0;
  for (unsigned i = 0; i < neighbour_count; i++) {
    clockid_t clock;
    if (pthread_getcpuclockid(neighbours[i].handle, &clock) == 0) burnt_ns += read_clock(clock);
  }
  return read_clock(CLOCK_PROCESS_CPUTIME_ID) - burnt_ns;
}
