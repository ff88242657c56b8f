/* Choosing a policy by text, and the decisions of the default one. */
#include <stdlib.h>
#include <string.h>

#include "scheduler/policies/choice.h"
#include "tests/scheduler/fixture.h"

static void expect_choice(const char *typed, const char *described) {
  struct brg_policy_choice choice;
  CU_ASSERT_EQUAL_FATAL(brg_policy_parse(typed, &choice, NULL), BRG_OK);
  char text[128];
  brg_policy_describe(&choice, text, sizeof text);
  CU_ASSERT_STRING_EQUAL(text, described);
}

static void a_policy_means_the_same_however_it_is_typed(void) {
  for (size_t i = 0; brg_policy_at(i); i++)
    expect_choice(brg_policy_at(i)->name, brg_policy_at(i)->name);
  expect_choice(" Steal_One : SPIN-US = 2.5e0 \r", "steal-one:spin-us=2.5");
  expect_choice("spin:spin-us=1:spin-us=2000", "spin");
}

static void a_bad_policy_is_refused_with_its_cause(void) {
  static const char *const cases[][2] = {
      {"", "one of: adaptive"},           {"adaptiv", "'adaptiv'"},
      {"mine.so", "./mine.so"},           {"./missing.so", "missing.so"},
      {"spin:spin=1", "it has: spin-us"}, {"wake-all:spin-us=1", "it has none"},
      {"spin:spin-us", "not a number"},   {"spin:spin-us=1x", "'1x'"},
      {"spin:spin-us=-1", "not from 0"},  {"spin:spin-us=nan", "not from 0"},
  };
  for (size_t i = 0; i < BRG_COUNT_OF(cases); i++) {
    struct brg_policy_choice choice = {0};
    struct brg_error error;
    CU_ASSERT_EQUAL(brg_policy_parse(cases[i][0], &choice, &error), BRG_INVALID);
    CU_ASSERT_PTR_NOT_NULL(strstr(error.message, cases[i][1]));
    CU_ASSERT_PTR_NULL(choice.policy);
  }
}

enum { US = 1000, MS = 1000 * US };

static unsigned wakes_for(struct brg_policy_call *call, uint64_t now_ns, uint64_t expected_ns) {
  struct brg_load load = {now_ns,    0,          expected_ns,  .backlog = 9,
                          .cpus = 2, .awake = 1, .sleeping = 1};
  return brg_policy_adaptive.wake_count(call, &load);
}

static void the_default_backs_off_while_helpers_arrive_badly(void) {
  static const struct brg_arrival bad[] = {{.latency_ns = 3 * MS}, {.on_callers_cpu = true}};
  struct brg_policy_choice choice;
  brg_policy_choose(&brg_policy_adaptive, NULL, &choice, NULL);
  for (size_t i = 0; i < BRG_COUNT_OF(bad); i++) {
    struct brg_policy_call call = {calloc(1, choice.policy->state_bytes), choice.parameters};
    CU_ASSERT_EQUAL(wakes_for(&call, 0, 75 * US), 0);
    CU_ASSERT_EQUAL(wakes_for(&call, 0, 600 * US), 1);
    choice.policy->arrived(&call, &bad[i]);
    CU_ASSERT_EQUAL(wakes_for(&call, 0, 600 * US), 0);
    CU_ASSERT_EQUAL(wakes_for(&call, MS, 600 * US), 1); /* one is soon forgotten */
    for (int again = 0; again < 100; again++) choice.policy->arrived(&call, &bad[i]);
    CU_ASSERT_EQUAL(wakes_for(&call, 500 * MS, 600 * US), 0);
    CU_ASSERT_EQUAL(wakes_for(&call, 500 * MS, 20 * MS), 1);
    CU_ASSERT_EQUAL(wakes_for(&call, 1001 * MS, 600 * US), 1);
    free(call.state);
  }
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(a_policy_means_the_same_however_it_is_typed),
      BRG_TEST(a_bad_policy_is_refused_with_its_cause),
      BRG_TEST(the_default_backs_off_while_helpers_arrive_badly),
      {0}};
  return brg_test_main(argc, argv, tests);
}
