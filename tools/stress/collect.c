#include "tools/stress/collect.h"

#include <brigade/brigade.h>

#include "tools/shadow/shadow.h"
#include "tools/trial/failure.h"
#include "tools/trial/faults.h"
#include "tools/trial/machine.h"

/* The linker routes the driver's calls through these, so that a failure can show the schedule. */
__typeof__(brg_heap_create_for_abi) real_create __asm__("__real_brg_heap_create_for_abi");
__typeof__(brg_heap_create_for_abi) create_and_watch __asm__("__wrap_brg_heap_create_for_abi");
__typeof__(brg_heap_destroy) real_destroy __asm__("__real_brg_heap_destroy");
__typeof__(brg_heap_destroy) check_and_destroy __asm__("__wrap_brg_heap_destroy");

struct run {
  const struct trial *trial;
  struct shadow_result result;
};
static struct run run;

struct brg_heap *create_and_watch(unsigned abi, const struct brg_heap_spec *spec,
                                  struct brg_error *error) {
  struct brg_heap *heap = real_create(abi, spec, error);
  if (heap) failure_watch_schedule(brg_heap_schedule(heap));
  return heap;
}

void check_and_destroy(struct brg_heap *heap) {
  if (*run.result.failure) fail("%s", run.result.failure);
  struct brg_schedule_stats stats = brg_schedule_stats(brg_heap_schedule(heap));
  if (stats.contexts_prepared != stats.contexts_released)
    fail("the contexts prepared and those released differ in number");
  failure_watch_schedule(NULL);
  real_destroy(heap);
}

/* Each plan that collects is as likely as another. */
static const char *draw_plan(uint64_t *random) {
  const struct brg_plan *drawn = brg_plan_at(0), *plan;
  for (size_t i = 1; (plan = brg_plan_at(i)); i++)
    if (!plan->never_collects && next_random(random) * (double)(i + 1) < 1) drawn = plan;
  return drawn->name;
}

static void mutate(void *unused) {
  (void)unused;
  const struct trial *trial = run.trial;
  uint64_t random = ~trial->settings.seed;
  struct brg_pool *pool = trial_create_pool(trial);
  const char *plan = draw_plan(&random);
  bool eager = next_random(&random) < 0.25;
  g_autofree char *options =
      g_strdup_printf("plan=%s,verify=on,heap-max=%s,collect-every=%s", plan,
                      next_random(&random) < 0.5 ? "8M" : "64M", eager ? "5000" : "off");
  unsigned stacks = next_random(&random) < 0.25 ? BRG_CONSERVATIVE_STACKS : 0;
  struct shadow_spec spec = {
      .seed = trial->settings.seed,
      .options = options,
      .pool = pool,
      .allows = BRG_MOVING | BRG_BARRIER | BRG_EXTERNAL_REFS | stacks,
      .forks = true,
      .mutators = MIN(1 + (unsigned)trial->settings.guests, SHADOW_MAX_MUTATORS),
      .steps = eager ? 10000 : 40000,
      .live_bytes = 2 << 20};
  if (!shadow_run(&spec, &run.result)) fail("%s", run.result.failure);
  faults_thaw();
  brg_pool_destroy(pool);
}

uint64_t collect_under(const struct trial *trial) {
  run = (struct run){trial};
  trial_perform(trial, mutate, NULL);
  return run.result.stats.collections;
}
