/* The pacer, against a model that keeps its sums in numbers too wide to overflow. */
#include "plans/pacing/pacer.h"
#include "tests/plans/vm.h"

typedef unsigned __int128 wide;

struct model {
  wide allocated, suspended, resumed, on_heap;
  wide external;
};

static uint64_t narrow(wide value) { return value < UINT64_MAX ? (uint64_t)value : UINT64_MAX; }
static uint64_t less(wide a, wide b) { return a > b ? narrow(a - b) : 0; }

/* Of any magnitude up to 2^bits. */
static uint64_t amount(uint64_t *seed, unsigned bits) {
  uint64_t word = brg_test_random(seed, UINT32_MAX) << 32 | brg_test_random(seed, UINT32_MAX);
  return word >> (63 - brg_test_random(seed, bits));
}

static void step(struct brg_pacer *pacer, struct model *model, uint64_t *seed, unsigned bits) {
  uint64_t bytes = amount(seed, bits);
  bool suspended = brg_test_random(seed, 2);
  switch (brg_test_random(seed, 5)) {
    case 0:
      brg_pacer_resume(pacer, bytes);
      model->resumed += bytes;
      return;
    case 1:
      brg_pacer_free_external(pacer, bytes);
      model->external = less(narrow(model->external), bytes);
      return;
    case 2:
      brg_pacer_allocate_external(pacer, bytes, suspended);
      model->external += bytes;
      break;
    default: brg_pacer_allocate(pacer, bytes, suspended); model->on_heap += bytes;
  }
  model->allocated += bytes;
  model->suspended += suspended ? bytes : 0;
}

static struct brg_pacer_config random_config(uint64_t *seed) {
  return (struct brg_pacer_config){.max_bytes = 16 * MIB + amount(seed, 40),
                                   .overhead_percent = 1 + brg_test_random(seed, 400),
                                   .has_nursery = brg_test_random(seed, 2)};
}

static void collect(struct brg_pacer *pacer, bool full, uint64_t live_bytes) {
  if (!full && live_bytes < pacer->live_bytes)
    live_bytes = pacer->live_bytes; /* none of it can die */
  uint64_t promoted = less(live_bytes, pacer->live_bytes);
  brg_pacer_collected(pacer, &(struct brg_outcome){.full = full,
                                                   .live_bytes = live_bytes,
                                                   .live_cost = live_bytes / 16,
                                                   .promoted_bytes = promoted,
                                                   .promoted_cost = promoted / 16,
                                                   .mutators = 1});
}

static void test_work_is_owed_on_allocated_less_suspended_plus_resumed(void) {
  uint64_t seed = brg_test_seed();
  for (size_t run = 0; run < 2000; run++) {
    struct brg_pacer pacer;
    brg_pacer_init(&pacer, random_config(&seed));
    struct model model = {0};
    for (size_t i = 0; i < 100; i++) {
      step(&pacer, &model, &seed, run % 2 ? 64 : 28);
      uint64_t paced = narrow(model.allocated) - narrow(model.suspended);
      CU_ASSERT_EQUAL_FATAL(brg_pacer_owed(&pacer), narrow(paced + model.resumed));
      CU_ASSERT_EQUAL_FATAL(pacer.external, narrow(model.external));
      if (brg_test_random(&seed, 20) > 0) continue;
      collect(&pacer, brg_pacer_wants_full(&pacer), brg_test_random(&seed, pacer.config.max_bytes));
      model = (struct model){.external = model.external};
      CU_ASSERT_FATAL(pacer.target_bytes <= pacer.config.max_bytes);
    }
  }
}

static bool is_close(uint64_t a, uint64_t b) { return less(a, b) + less(b, a) <= 2; }

static void test_headroom_is_the_overhead_of_what_is_presumed_live_less_what_is_owed(void) {
  uint64_t seed = brg_test_seed();
  for (size_t run = 0; run < 2000; run++) {
    struct brg_pacer pacer;
    struct brg_pacer_config config = random_config(&seed);
    brg_pacer_init(&pacer, config);
    uint64_t live = brg_test_random(&seed, config.max_bytes);
    collect(&pacer, true, live);
    uint64_t room = live * config.overhead_percent / 100;
    uint64_t least = live < 11 * MIB / 4 ? live + 5 * MIB / 4 : 4 * MIB;
    if (room < least) room = least;
    if (room > config.max_bytes - live) room = config.max_bytes - live;

    struct model model = {0};
    for (size_t i = 0; i < 50; i++) {
      wide earned = (wide)less(model.suspended, model.resumed) * config.overhead_percent / 100;
      uint64_t left = less(room + earned, model.allocated - model.suspended + model.resumed);
      CU_ASSERT_FATAL(is_close(brg_pacer_headroom(&pacer, false), left));
      uint64_t in_phase = brg_pacer_headroom(&pacer, true);
      CU_ASSERT_FATAL(in_phase >= brg_pacer_headroom(&pacer, false));
      if (!model.resumed) CU_ASSERT_FATAL(in_phase > config.max_bytes);
      if (model.resumed && !left) CU_ASSERT_FATAL(is_close(in_phase, 0));
      step(&pacer, &model, &seed, 28);
    }
  }
}

static void test_no_headroom_passes_the_soft_limit_while_the_live_data_fits(void) {
  uint64_t seed = brg_test_seed();
  for (size_t run = 0; run < 2000; run++) {
    struct brg_pacer pacer;
    struct brg_pacer_config config = random_config(&seed);
    config.soft_max_bytes = 8 * MIB + brg_test_random(&seed, config.max_bytes);
    brg_pacer_init(&pacer, config);
    uint64_t live = brg_test_random(&seed, config.soft_max_bytes / 2);
    collect(&pacer, true, live);
    struct model model = {0};
    for (size_t i = 0; i < 50; i++) {
      step(&pacer, &model, &seed, 28);
      CU_ASSERT_FATAL(brg_pacer_headroom(&pacer, i % 2) <=
                      less(config.soft_max_bytes, live + model.on_heap));
    }
  }
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(test_work_is_owed_on_allocated_less_suspended_plus_resumed),
      BRG_TEST(test_headroom_is_the_overhead_of_what_is_presumed_live_less_what_is_owed),
      BRG_TEST(test_no_headroom_passes_the_soft_limit_while_the_live_data_fits),
      {0},
  };
  return brg_test_main(argc, argv, tests);
}
