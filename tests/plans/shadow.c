/* Every plan against the shadow graph. */
#include "tools/shadow/shadow.h"

#include <stdio.h>
#include <string.h>

#include "tests/plans/vm.h"

/* What runs have been seen to do, beside the traits HAS_NURSERY and DEFRAGMENTS. */
enum { FILLS_UP = 1 << 16 };

/* Runs 1 to 8 mutators, varying the trace loop, the workers and what the binding allows. */
static unsigned run_variants(struct plan plan, struct shadow_spec spec, uint64_t *seed) {
  char options[128];
  snprintf(options, sizeof options, "plan=%s,%s", plan.name, spec.options);
  spec.options = options;
  unsigned seen = 0;
  unsigned stride = sanitized ? 2 : 1;
  for (spec.mutators = stride; spec.mutators <= SHADOW_MAX_MUTATORS; spec.mutators += stride) {
    spec.seed = brg_test_random(seed, UINT64_MAX);
    spec.indirect_loop = brg_test_random(seed, 2);
    spec.allows = spec.mutators % 3 ? BRG_MOVING | BRG_BARRIER : plan.needs;
    unsigned workers = (unsigned)brg_test_random(seed, 5);
    spec.pool = workers ? pool_with(&eager_policy, workers) : NULL;
    struct shadow_result result;
    if (!shadow_run(&spec, &result)) {
      printf("\n%s with %u mutators: %s\n", options, spec.mutators, result.failure);
      CU_FAIL("the heap differs from its shadow");
    }
    brg_pool_destroy(spec.pool);
    CU_ASSERT(result.objects_checked > 0);
    CU_ASSERT_EQUAL(result.stats.collections > 0, (plan.traits & COLLECTS) != 0);
    if (result.stats.collections > result.stats.full_collections) seen |= HAS_NURSERY;
    if (result.stats.moved_bytes > 0) seen |= DEFRAGMENTS;
    if (result.failed_allocations > 0) seen |= FILLS_UP;
  }
  return seen;
}

static void test_a_roomy_heap_matches_its_shadow(void) {
  uint64_t seed = brg_test_seed();
  struct shadow_spec spec = {
      .options = "heap-max=64M", .steps = scaled(80000), .live_bytes = 8 * MIB};
  for (struct plan plan = {0}; next_plan(&plan, ANY_PLAN);) run_variants(plan, spec, &seed);
}

static void test_a_tight_heap_matches_its_shadow(void) {
  uint64_t seed = brg_test_seed();
  struct shadow_spec spec = {.options = sanitized ? "heap-max=1M" : "heap-max=2M",
                             .steps = sanitized ? 4000 : 20000,
                             .live_bytes = SIZE_MAX};
  for (struct plan plan = {0}; next_plan(&plan, ANY_PLAN);) {
    unsigned wanted = FILLS_UP | (plan.traits & (HAS_NURSERY | DEFRAGMENTS)), seen = 0;
    for (int tries = 0; seen != wanted && tries < 30; tries++)
      seen |= run_variants(plan, spec, &seed);
    CU_ASSERT_EQUAL(seen, wanted);
  }
}

static void test_the_verifier_accepts_a_correct_program(void) {
  uint64_t seed = brg_test_seed();
  struct shadow_spec spec = {
      .options = "heap-max=6M,verify=on", .steps = scaled(40000), .live_bytes = 2 * MIB};
  for (struct plan plan = {0}; next_plan(&plan, ANY_PLAN);) run_variants(plan, spec, &seed);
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
      BRG_TEST(test_the_verifier_accepts_a_correct_program),
      BRG_TEST(test_a_run_that_cannot_start_says_why),
      {0},
  };
  return brg_test_main(argc, argv, tests);
}
