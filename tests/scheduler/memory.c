/* The scheduler gives back its memory. Sanitizers keep memory of their own, so under them these
 * tests check only the counts, and leaks. */
#include "tests/scheduler/fixture.h"

static void expect_resident_back_to(size_t before) {
  if (!SANITIZED) CU_ASSERT(brg_test_resident_bytes() <= before + (1 << 20));
}

static void spawn_burst(struct brg_worker *worker, struct brg_packet *packet) {
  for (size_t i = 0; i < packet->words[1].number; i++)
    spawn(worker, count_in(packet->words[0].pointer));
}

static void memory_returns_after_a_burst_of_packets(void) {
  static const struct brg_packet_kind burst_kind = {"burst", spawn_burst};
  size_t burst = SANITIZED ? 200000 : 10000000;
  struct fixture fixture = fixture_open(2, NULL);
  struct brg_bucket *bucket = add_bucket(fixture, (struct brg_bucket_spec){0});
  atomic_size_t ran = 0;
  size_t before = brg_test_resident_bytes();

  for (size_t i = 0; i < burst; i++) submit(bucket, count_in(&ran));
  CU_ASSERT(brg_test_resident_bytes() > before + burst * sizeof(struct brg_packet) / 2);
  brg_schedule_run(fixture.schedule);
  expect_resident_back_to(before);

  submit(bucket, (struct brg_packet){&burst_kind, {{.pointer = (void *)&ran}, {burst}}});
  brg_schedule_run(fixture.schedule);
  expect_resident_back_to(before);
  CU_ASSERT_EQUAL(ran, 2 * burst);
  fixture_close(fixture);
}

static struct fixture shared;
static struct brg_bucket *shared_bucket;
static atomic_size_t shared_ran;

static void *pass_through(void *unused) {
  submit(shared_bucket, count_in(&shared_ran));
  brg_schedule_run(shared.schedule);
  brg_schedule_work(shared.schedule, 1000);
  return unused;
}

static void memory_returns_after_many_threads(void) {
  shared = fixture_open(4, NULL);
  shared_bucket = add_bucket(shared, (struct brg_bucket_spec){0});
  size_t before = brg_test_resident_bytes();
  for (size_t i = 0; i < scaled(10000); i++) pthread_join(start_thread(pass_through, NULL), NULL);
  CU_ASSERT_EQUAL(shared_ran, scaled(10000));
  expect_resident_back_to(before);
  fixture_close(shared);
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {BRG_TEST(memory_returns_after_a_burst_of_packets),
                                          BRG_TEST(memory_returns_after_many_threads),
                                          {0}};
  return brg_test_main(argc, argv, tests);
}
