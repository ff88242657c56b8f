#include "tools/trial/faults.h"

#include <brigade/scheduler.h>
#include <glib.h>
#include <stdatomic.h>

#include "scheduler/platform.h"
#include "tools/trial/machine.h"

#define WRAP(name)                                                 \
  __typeof__(brg_##name) real_##name __asm__("__real_brg_" #name); \
  __typeof__(brg_##name) wrapped_##name __asm__("__wrap_brg_" #name)
WRAP(futex_wait);
WRAP(futex_wake);
WRAP(thread_start);

struct frozen_helper {
  void *(*body)(void *);
  void *argument;
};

static struct settings current;
static struct frozen_helper frozen[BRG_MAX_WORKERS];
static unsigned frozen_count; /* under the pool's lock for starting */
static _Atomic uint32_t thawed;
static _Atomic uint64_t wakeups; /* relaxed: a statistic */

void faults_begin(const struct settings *settings) {
  current = *settings;
  frozen_count = 0;
  thawed = false;
}

static bool happens(double chance) { return chance > 0 && machine_random() < chance; }

void faults_maybe_preempt(void) {
  if (happens(current.preempt)) machine_sleep((uint64_t)(1000 * current.preempt_us));
}

void wrapped_futex_wait(_Atomic uint32_t *word, uint32_t value) {
  if (happens(current.spurious)) {
    if (happens(0.5)) machine_sleep((uint64_t)(100000 * machine_random()));
    return;
  }
  real_futex_wait(word, value);
  if (happens(current.late)) machine_sleep((uint64_t)(1000 * current.late_us));
}

void wrapped_futex_wake(_Atomic uint32_t *word) {
  atomic_fetch_add_explicit(&wakeups, 1, memory_order_relaxed);
  real_futex_wake(word);
}

uint64_t faults_wakeups(void) { return atomic_load_explicit(&wakeups, memory_order_relaxed); }

/* A new helper counts as parked, so one that is held here is frozen in its sleep. */
static void *wait_for_thaw(void *argument) {
  const struct frozen_helper *helper = argument;
  while (!thawed) real_futex_wait(&thawed, false);
  return helper->body(helper->argument);
}

bool wrapped_thread_start(struct brg_thread *thread, const char *name, void *(*body)(void *),
                          void *argument) {
  if (!g_str_has_prefix(name, "brigade-") || frozen_count >= current.frozen)
    return real_thread_start(thread, name, body, argument);
  frozen[frozen_count] = (struct frozen_helper){body, argument};
  return real_thread_start(thread, name, wait_for_thaw, &frozen[frozen_count++]);
}

void faults_thaw(void) {
  thawed = true;
  for (unsigned i = 0; i < frozen_count; i++) real_futex_wake(&thawed);
}
