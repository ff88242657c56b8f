#include "plans/pacing/teamwork.h"

#include "tests/support/suite.h"

enum { COST = 500000, COLLECTIONS = 1000 };

/* How many of the collections go alone, if each way takes the time given. */
static unsigned count_alone(struct brg_teamwork *teamwork, uint64_t helped_ns, uint64_t alone_ns) {
  unsigned count = 0;
  for (int i = 0; i < COLLECTIONS; i++) {
    bool alone = brg_teamwork_goes_alone(teamwork);
    count += alone;
    brg_teamwork_learn(teamwork, COST, alone ? alone_ns : helped_ns);
  }
  return count;
}

static void test_it_follows_the_faster_way_as_that_changes(void) {
  struct brg_teamwork teamwork = {0};
  CU_ASSERT(count_alone(&teamwork, 500000, 1000000) < COLLECTIONS / 50);
  CU_ASSERT(count_alone(&teamwork, 2000000, 1000000) > COLLECTIONS * 9 / 10);
  CU_ASSERT(count_alone(&teamwork, 500000, 1000000) < COLLECTIONS / 5);
}

static void test_help_that_gains_nothing_is_not_asked_for(void) {
  CU_ASSERT(count_alone(&(struct brg_teamwork){0}, 1000000, 1000000) > COLLECTIONS * 9 / 10);
}

static void test_one_preempted_collection_does_not_turn_the_choice(void) {
  struct brg_teamwork teamwork = {0};
  count_alone(&teamwork, 500000, 1000000);
  brg_teamwork_learn(&teamwork, COST, 50000000);
  CU_ASSERT_FALSE(teamwork.prefers_alone);
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(test_it_follows_the_faster_way_as_that_changes),
      BRG_TEST(test_help_that_gains_nothing_is_not_asked_for),
      BRG_TEST(test_one_preempted_collection_does_not_turn_the_choice),
      {0},
  };
  return brg_test_main(argc, argv, tests);
}
