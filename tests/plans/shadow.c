/* Every plan against the shadow graph. */
#include "tools/shadow/shadow.h"

#include <stdio.h>
#include <string.h>

#include "tests/plans/vm.h"

/* What runs have been seen to do, beside the traits that a plan has. */
enum { FILLS_UP = 1 << 16, CLEARS = 1 << 17, FINALIZES = 1 << 18 };

/* Varies the mutators, the trace loop, the workers, the verifier and what the binding allows. */
static unsigned run_variant(struct plan plan, struct shadow_spec spec, unsigned variant,
                            uint64_t *seed) {
  char options[128];
  snprintf(options, sizeof options, "plan=%s,verify=%s,%s", plan.name, variant % 2 ? "on" : "off",
           spec.options);
  spec.options = options;
  spec.seed = brg_test_random(seed, UINT64_MAX);
  spec.mutators = 1 + (unsigned)brg_test_random(seed, variant % 2 ? 2 : SHADOW_MAX_MUTATORS);
  spec.indirect_loop = brg_test_random(seed, 2);
  spec.forks = !EMULATED; /* qemu 7 may abort a forked child that starts a thread */
  spec.allows |= variant % 4 == 2 ? plan.needs : BRG_MOVING | BRG_BARRIER | BRG_EXTERNAL_REFS;
  if (variant % 3 == 1) spec.allows |= BRG_CONSERVATIVE_STACKS;
  unsigned workers = (unsigned)brg_test_random(seed, 5);
  spec.pool = workers ? pool_with(&eager_policy, workers) : NULL;
  struct shadow_result result;
  if (!shadow_run(&spec, &result)) {
    printf("\n%s with %u mutators: %s\n", options, spec.mutators, result.failure);
    CU_FAIL("the heap differs from its shadow");
  }
  brg_pool_destroy(spec.pool);
  CU_ASSERT(result.objects_checked > 0);
  struct brg_stats stats = result.stats;
  return (stats.collections ? COLLECTS : 0) |
         (stats.collections > stats.full_collections ? HAS_NURSERY : 0) |
         (stats.moved_bytes ? DEFRAGMENTS : 0) |
         (stats.concurrent_collections ? MARKS_CONCURRENTLY : 0) |
         (result.failed_allocations ? FILLS_UP : 0) | (result.weak_cleared ? CLEARS : 0) |
         (result.finalized ? FINALIZES : 0);
}

/* Runs at least `least` variants, and more until each thing wanted has been seen. */
static void run_variants(struct plan plan, struct shadow_spec spec, unsigned least, unsigned wanted,
                         uint64_t *seed) {
  unsigned seen = 0, first = (unsigned)brg_test_random(seed, 12);
  for (unsigned variant = 0; variant < least || ((wanted & ~seen) && variant < 200); variant++)
    seen |= run_variant(plan, spec, first + variant, seed);
  CU_ASSERT_EQUAL(wanted & ~seen, 0);
  CU_ASSERT_EQUAL(seen & COLLECTS, plan.traits & COLLECTS);
}

static void test_a_roomy_heap_matches_its_shadow(void) {
  uint64_t seed = brg_test_seed();
  struct shadow_spec spec = {
      .options = "heap-max=64M", .steps = sanitized ? 3000 : 40000, .live_bytes = 4 * MIB};
  for (struct plan plan = {0}; next_plan(&plan, ANY_PLAN);)
    run_variants(plan, spec, sanitized ? 1 : 4, plan.traits & COLLECTS ? CLEARS | FINALIZES : 0,
                 &seed);
}

static void test_a_tight_heap_matches_its_shadow(void) {
  uint64_t seed = brg_test_seed();
  struct shadow_spec spec = {.options = sanitized ? "heap-max=1M" : "heap-max=2M",
                             .steps = sanitized ? 4000 : 20000,
                             .live_bytes = SIZE_MAX};
  for (struct plan plan = {0}; next_plan(&plan, ANY_PLAN);)
    run_variants(plan, spec, sanitized ? 1 : 4, FILLS_UP | (plan.traits & DEFRAGMENTS), &seed);
}

static void test_frequent_collections_match_the_shadow(void) {
  uint64_t seed = brg_test_seed();
  struct shadow_spec spec = {.options = "heap-max=16M,collect-every=500,pause-goal=100us",
                             .steps = sanitized ? 1500 : 5000,
                             .live_bytes = MIB / 2};
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    unsigned least = (plan.traits & MARKS_CONCURRENTLY ? 12 : 2) / (sanitized ? 2 : 1);
    run_variants(plan, spec, least, plan.traits & (HAS_NURSERY | MARKS_CONCURRENTLY), &seed);
  }
}

static void test_a_heap_that_moves_everything_matches_its_shadow(void) {
  uint64_t seed = brg_test_seed();
  struct shadow_spec spec = {.options = "heap-max=8M,move-everything=on",
                             .allows = BRG_MOVING,
                             .steps = sanitized ? 1000 : 10000,
                             .live_bytes = MIB};
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);)
    run_variants(plan, spec, sanitized ? 1 : 2, DEFRAGMENTS, &seed);
}

static void test_a_run_that_cannot_start_says_why(void) {
  struct shadow_result result;
  CU_ASSERT_FALSE(shadow_run(&(struct shadow_spec){.mutators = 9}, &result));
  CU_ASSERT_PTR_NOT_NULL(strstr(result.failure, "1 to 8 mutators"));
  CU_ASSERT_FALSE(shadow_run(&(struct shadow_spec){.options = "plan=x", .mutators = 1}, &result));
  CU_ASSERT_PTR_NOT_NULL(strstr(result.failure, "option plan"));
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(test_a_roomy_heap_matches_its_shadow),
      BRG_TEST(test_a_tight_heap_matches_its_shadow),
      BRG_TEST(test_frequent_collections_match_the_shadow),
      BRG_TEST(test_a_heap_that_moves_everything_matches_its_shadow),
      BRG_TEST(test_a_run_that_cannot_start_says_why),
      {0},
  };
  return brg_test_main(argc, argv, tests);
}
