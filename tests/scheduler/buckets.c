/* Order among buckets, sentinels, concurrent buckets, budgets and ranges. */
#include <stdlib.h>
#include <string.h>

#include "scheduler/worker.h"
#include "tests/scheduler/fixture.h"

static const unsigned worker_counts[] = {1, 2, 8};

/* Packets of one letter may overlap; those of different letters never do in these tests. */
static char story[64];

static void write_letter(struct brg_worker *worker, struct brg_packet *packet) {
  (void)worker;
  story[strlen(story)] = (char)packet->words[0].number;
}

static struct brg_packet letter(char which) {
  static const struct brg_packet_kind kind = {"letter", write_letter};
  return (struct brg_packet){&kind, {{(uintptr_t)which}}};
}

static void expect_story(const char *expected) {
  CU_ASSERT_STRING_EQUAL(story, expected);
  memset(story, 0, sizeof story);
}

static void buckets_run_in_the_order_declared_in_every_round(void) {
  struct fixture fixture = fixture_open(4, &eager_policy);
  struct brg_bucket *c = add_bucket(fixture, (struct brg_bucket_spec){.start = letter('c')});
  struct brg_bucket *a = add_bucket(fixture, (struct brg_bucket_spec){.start = letter('a')});
  struct brg_bucket *empty = add_bucket(fixture, (struct brg_bucket_spec){.after = a});
  add_bucket(fixture, (struct brg_bucket_spec){.after = c, .sentinel = letter('d')});
  CU_ASSERT_EQUAL(brg_bucket_wait_for(c, empty, NULL), BRG_OK);
  for (int round = 0; round < 100; round++) {
    if (round % 2) submit(empty, letter('b'));
    CU_ASSERT_TRUE(brg_schedule_run(fixture.schedule));
    expect_story(round % 2 ? "abcd" : "acd");
  }
  CU_ASSERT_EQUAL(brg_schedule_stats(fixture.schedule).rounds, 100);
  fixture_close(fixture);
}

static void a_schedule_without_buckets_runs(void) {
  struct fixture fixture = fixture_open(2, NULL);
  CU_ASSERT_TRUE(brg_schedule_run(fixture.schedule));
  CU_ASSERT_TRUE(brg_schedule_work(fixture.schedule, 1000));
  fixture_close(fixture);
}

enum { REFILLS = 50, PACKETS_PER_REFILL = 300 };
struct fixpoint {
  atomic_size_t ran;
  size_t turns, early_turns;
};

static void refill(struct brg_worker *worker, struct brg_packet *packet) {
  struct fixpoint *fixpoint = packet->words[0].pointer;
  size_t turn = fixpoint->turns++;
  fixpoint->early_turns += fixpoint->ran != turn * PACKETS_PER_REFILL;
  for (int i = 0; turn < REFILLS && i < PACKETS_PER_REFILL; i++)
    spawn(worker, count_in(&fixpoint->ran));
}

static void a_sentinel_runs_at_each_drain_until_it_adds_nothing(void) {
  static const struct brg_packet_kind kind = {"refill", refill};
  for (size_t i = 0; i < BRG_COUNT_OF(worker_counts); i++) {
    struct fixture fixture = fixture_open(worker_counts[i], &eager_policy);
    struct fixpoint fixpoint = {0};
    add_bucket(fixture, (struct brg_bucket_spec){.sentinel = {&kind, {{.pointer = &fixpoint}}}});
    brg_schedule_run(fixture.schedule);
    CU_ASSERT_EQUAL(fixpoint.turns, REFILLS + 1);
    CU_ASSERT_EQUAL(fixpoint.early_turns, 0);
    fixture_close(fixture);
  }
}

static void a_concurrent_bucket_runs_between_calls_and_by_the_budget(void) {
  struct fixture fixture = fixture_open(1, NULL);
  struct brg_bucket *first = add_bucket(fixture, (struct brg_bucket_spec){.start = letter('a')});
  struct brg_bucket *between =
      add_bucket(fixture, (struct brg_bucket_spec){.after = first, .concurrent = true});
  add_bucket(fixture, (struct brg_bucket_spec){.after = between, .start = letter('z')});
  for (int round = 0; round < 2; round++) {
    for (int i = 0; i < 3; i++) submit(between, letter('m'));
    CU_ASSERT_FALSE(brg_schedule_run(fixture.schedule));
    expect_story("a");
    CU_ASSERT_EQUAL(brg_submit(first, letter('x')), BRG_CLOSED);
    CU_ASSERT_FALSE(brg_schedule_work(fixture.schedule, 0));
    expect_story("m");
    submit(between, letter('m'));
    if (round == 0) CU_ASSERT_TRUE(brg_schedule_work(fixture.schedule, UINT64_MAX));
    CU_ASSERT_EQUAL(strlen(story), round == 0 ? 3 : 0);
    CU_ASSERT_TRUE(brg_schedule_run(fixture.schedule));
    expect_story("mmmz");
  }
  fixture_close(fixture);
}

static void helpers_drain_a_concurrent_bucket_unattended(void) {
  struct fixture fixture = fixture_open(3, NULL);
  struct brg_bucket *bucket = add_bucket(fixture, (struct brg_bucket_spec){.concurrent = true});
  atomic_size_t ran = 0;
  for (size_t round = 1; round <= 100; round++) {
    for (int i = 0; i < 500; i++) submit(bucket, count_in(&ran));
    CU_ASSERT_FALSE(brg_schedule_run(fixture.schedule));
    await_count(&ran, 500 * round);
    CU_ASSERT_TRUE(brg_schedule_run(fixture.schedule));
  }
  CU_ASSERT_EQUAL(ran, 50000);
  fixture_close(fixture);
}

enum { CELLS = 100003, STEP = 64 };

static void mark_cells(struct brg_worker *worker, struct brg_packet *packet) {
  unsigned char *cells = packet->words[2].pointer;
  for (struct brg_range piece; brg_range_next(worker, packet, STEP, &piece);)
    for (uintptr_t i = piece.from; i < piece.to; i++) cells[i]++;
}
static const struct brg_packet_kind mark_kind = {"mark", mark_cells};

static size_t count_cells(const unsigned char *cells, unsigned char value) {
  size_t count = 0;
  for (size_t i = 0; i < CELLS; i++) count += cells[i] == value;
  return count;
}

static void a_range_is_covered_exactly_once(void) {
  for (size_t i = 0; i < BRG_COUNT_OF(worker_counts); i++) {
    struct fixture fixture = fixture_open(worker_counts[i], &eager_policy);
    unsigned char *cells = calloc(CELLS, 1);
    add_bucket(fixture,
               (struct brg_bucket_spec){.start = {&mark_kind, {{3}, {CELLS}, {.pointer = cells}}}});
    for (int round = 0; round < 20; round++) brg_schedule_run(fixture.schedule);
    CU_ASSERT_EQUAL(count_cells(cells, 20), CELLS - 3);
    CU_ASSERT_EQUAL(count_cells(cells, 0), 3);
    /* It splits only for somebody. */
    if (worker_counts[i] == 1) CU_ASSERT_EQUAL(brg_schedule_stats(fixture.schedule).packets, 20);
    free(cells);
    fixture_close(fixture);
  }
}

static void a_long_packet_leaves_its_remainder_when_the_budget_ends(void) {
  struct fixture fixture = fixture_open(1, NULL);
  unsigned char *cells = calloc(CELLS, 1);
  add_bucket(fixture, (struct brg_bucket_spec){
                          .start = {&mark_kind, {{0}, {CELLS}, {.pointer = cells}}},
                          .concurrent = true,
                      });
  CU_ASSERT_FALSE(brg_schedule_run(fixture.schedule));
  for (size_t turn = 1; turn <= 3; turn++) {
    CU_ASSERT_FALSE(brg_schedule_work(fixture.schedule, 0));
    CU_ASSERT_EQUAL(count_cells(cells, 1), turn * STEP);
  }
  CU_ASSERT_TRUE(brg_schedule_run(fixture.schedule));
  CU_ASSERT_EQUAL(count_cells(cells, 1), CELLS);
  free(cells);
  fixture_close(fixture);
}

static void probe_solitude(struct brg_worker *worker, struct brg_packet *packet) {
  static atomic_size_t ran;
  bool *alone = packet->words[0].pointer;
  alone[0] = brg_worker_is_alone(worker);
  spawn(worker, count_in(&ran));
  alone[1] = brg_worker_is_alone(worker);
}

static void a_worker_is_alone_only_while_it_holds_all_the_work(void) {
  static const struct brg_packet_kind kind = {"probe", probe_solitude};
  static const struct brg_policy wake_nobody = {.abi = BRG_ABI, .name = "nobody"};
  struct fixture fixture = fixture_open(2, &wake_nobody);
  bool alone[2];
  add_bucket(fixture, (struct brg_bucket_spec){.start = {&kind, {{.pointer = alone}}}});
  brg_schedule_run(fixture.schedule);
  CU_ASSERT_TRUE(alone[0]);
  CU_ASSERT_FALSE(alone[1]);
  add_bucket(fixture, (struct brg_bucket_spec){.name = "beside it"});
  brg_schedule_run(fixture.schedule);
  CU_ASSERT_FALSE(alone[0]);
  fixture_close(fixture);
}

static atomic_size_t kept_ran;

static void never_run(struct brg_worker *worker, struct brg_packet *packet) {
  (void)worker, (void)packet;
  CU_FAIL("a packet that was taken back has run");
}

static void take_back_one(struct brg_worker *worker, struct brg_packet *packet) {
  static const struct brg_packet_kind wanted = {"wanted", never_run};
  CU_ASSERT_FALSE(brg_worker_take_back(worker, &wanted, packet));
  spawn(worker, count_in(&kept_ran));
  spawn(worker, (struct brg_packet){&wanted, {{7}}});
  CU_ASSERT(brg_worker_take_back(worker, &wanted, packet) && packet->words[0].number == 7);
  CU_ASSERT_FALSE(brg_worker_take_back(worker, &wanted, packet));
}

static void a_packet_takes_back_only_the_kind_that_it_names(void) {
  static const struct brg_packet_kind taking = {"take back", take_back_one};
  struct fixture fixture = fixture_open(1, NULL);
  add_bucket(fixture, (struct brg_bucket_spec){.start = {&taking}});
  CU_ASSERT(brg_schedule_run(fixture.schedule));
  CU_ASSERT_EQUAL(kept_ran, 1);
  fixture_close(fixture);
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(buckets_run_in_the_order_declared_in_every_round),
      BRG_TEST(a_schedule_without_buckets_runs),
      BRG_TEST(a_sentinel_runs_at_each_drain_until_it_adds_nothing),
      BRG_TEST(a_concurrent_bucket_runs_between_calls_and_by_the_budget),
      BRG_TEST(helpers_drain_a_concurrent_bucket_unattended),
      BRG_TEST(a_range_is_covered_exactly_once),
      BRG_TEST(a_long_packet_leaves_its_remainder_when_the_budget_ends),
      BRG_TEST(a_worker_is_alone_only_while_it_holds_all_the_work),
      BRG_TEST(a_packet_takes_back_only_the_kind_that_it_names),
      {0}};
  return brg_test_main(argc, argv, tests);
}
