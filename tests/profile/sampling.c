/* A sampled profile is right on average, whatever the sizes and however the runs are taken. */
#include "tests/profile/fixture.h"

/* Within six standard deviations, which chance exceeds twice in a billion. */
static bool is_near(int64_t estimate, size_t truth, size_t interval) {
  double error = (double)estimate - (double)truth;
  return error * error <= 36.0 * (double)truth * (double)interval;
}

static void test_no_size_is_favoured(void) {
  static const struct {
    const char *name;
    size_t bytes;
  } sizes[] = {{"tiny", 16}, {"small", 48}, {"middling", 1024}, {"big", 6144}, {"large", 12288}};
  size_t each = sanitized ? 3 * MIB : 48 * MIB, step = 12 * KIB, interval = 16 * KIB;
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct vm vm = {0};
    start_profiled(&vm, plan, "profile-interval=16K,heap-max=4M");
    for (size_t done = 0; done < each; done += step) {
      for (size_t i = 0; i < 5; i++) {
        site = sizes[i].name;
        vm_churn(&vm.main, step, sizes[i].bytes);
      }
      site = "off-heap";
      brg_external_allocated(vm.main.mutator, &vm, step);
      brg_external_freed(vm.heap, &vm, step);
    }
    json_auto_t *report = request_report(&vm);
    for (size_t i = 0; i < 5; i++) {
      CU_ASSERT(is_near(amount(report, sizes[i].name, "allocated"), each, interval));
      CU_ASSERT(is_near(amount(report, sizes[i].name, "objects") * (int64_t)sizes[i].bytes, each,
                        interval));
    }
    CU_ASSERT(is_near(amount(report, "off-heap", "allocated"), each, interval));
    CU_ASSERT_EQUAL(amount(report, "off-heap", "now"), 0);
    vm_stop(&vm);
  }
}

/* An interval of many runs, most of which are only counted, in a heap with a hole every few cells.
 */
static void test_short_runs_are_counted_in_full(void) {
  size_t total = scaled(256 * MIB), interval = 128 * KIB;
  struct vm vm = {.forbids = BRG_MOVING};
  start_profiled(&vm, default_plan, "profile-interval=128K");
  site = "lasting";
  for (size_t i = 0; i < 20000; i++) {
    vm_grow(&vm.main, &vm.global, 1, 64);
    vm_churn(&vm.main, 128, 64);
  }
  site = "churn";
  vm_churn(&vm.main, total, 64);
  CU_ASSERT(is_near(amount_now(&vm, "churn", "allocated"), total, interval));
  vm_stop(&vm);
}

/* The site that refills a run, or allocates first after a pause, is seen most by the slow path. */
static void test_the_first_allocation_of_a_run_is_not_favoured(void) {
  struct vm vm = {0};
  start_profiled(&vm, default_plan, "profile-interval=1K");
  size_t rounds = scaled(8000);
  for (size_t i = 0; i < rounds; i++) {
    site = "first";
    vm_churn(&vm.main, 128, 128);
    site = "rest";
    vm_churn(&vm.main, 384, 128);
    brg_collect(vm.main.mutator);
  }
  json_auto_t *report = request_report(&vm);
  CU_ASSERT(is_near(amount(report, "first", "allocated"), rounds * 128, KIB));
  CU_ASSERT(is_near(amount(report, "rest", "allocated"), rounds * 384, KIB));
  vm_stop(&vm);
}

static void test_a_binding_may_always_call_the_slow_path_or_take_whole_runs(void) {
  size_t total = scaled(32 * MIB), index = brg_size_class_of(64).index;
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct vm vm = {0};
    start_profiled(&vm, plan, "profile-interval=4K");
    struct brg_mutator *mutator = vm.main.mutator;
    site = "slow";
    for (size_t done = 0; done < total; done += 64) brg_alloc_slow(mutator, BRG_LEAF, 64);
    site = "runs";
    struct brg_buffer *buffer = &mutator->buffers[BRG_LEAF][index];
    for (size_t done = 0; done < total; buffer->cursor = buffer->limit) {
      brg_alloc_slow(mutator, BRG_LEAF, 64);
      done += 64 + (size_t)(buffer->limit - buffer->cursor);
    }
    json_auto_t *report = request_report(&vm);
    CU_ASSERT(is_near(amount(report, "slow", "allocated"), total, 4 * KIB));
    CU_ASSERT(is_near(amount(report, "runs", "allocated"), total, 4 * KIB));
    vm_stop(&vm);
  }
}

static void test_a_sampled_peak_is_near_the_true_one(void) {
  size_t count = scaled(400000);
  for (struct plan plan = {0}; next_plan(&plan, COLLECTS);) {
    struct vm vm = {0};
    start_profiled(&vm, plan, "profile-interval=2K,verify=on");
    site = "list";
    vm_grow(&vm.main, &vm.global, count, NODE_BYTES);
    brg_collect(vm.main.mutator);
    CU_ASSERT_EQUAL(vm_length(vm.global), count);
    vm.global = NULL;
    brg_collect(vm.main.mutator);
    json_auto_t *report = request_report(&vm);
    CU_ASSERT(is_near(amount(report, "list", "peak"), count * NODE_BYTES, 2 * KIB));
    CU_ASSERT_EQUAL(amount(report, "list", "now"), 0);
    vm_stop(&vm);
  }
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(test_no_size_is_favoured),
      BRG_TEST(test_short_runs_are_counted_in_full),
      BRG_TEST(test_the_first_allocation_of_a_run_is_not_favoured),
      BRG_TEST(test_a_binding_may_always_call_the_slow_path_or_take_whole_runs),
      BRG_TEST(test_a_sampled_peak_is_near_the_true_one),
      {0}};
  enter_scratch_folder();
  return brg_test_main(argc, argv, tests);
}
