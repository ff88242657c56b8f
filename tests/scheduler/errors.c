/* Bad arguments, and a system that refuses memory or threads, which the linker arranges. */
#include <math.h>
#include <string.h>

#include "scheduler/platform.h"
#include "tests/scheduler/fixture.h"

typedef bool thread_starter(struct brg_thread *, const char *, void *(*)(void *), void *);
thread_starter real_start __asm__("__real_brg_thread_start");
thread_starter refusing_start __asm__("__wrap_brg_thread_start");
void *real_map(size_t bytes) __asm__("__real_brg_map");
void *refusing_map(size_t bytes) __asm__("__wrap_brg_map");

static bool refusing;

void *refusing_map(size_t bytes) { return refusing ? NULL : real_map(bytes); }

bool refusing_start(struct brg_thread *thread, const char *name, void *(*body)(void *),
                    void *argument) {
  return !refusing && real_start(thread, name, body, argument);
}

static struct brg_error error;

static void expect_error(bool failed, enum brg_status status, const char *words) {
  CU_ASSERT_TRUE(failed);
  CU_ASSERT_EQUAL(error.status, status);
  CU_ASSERT_PTR_NOT_NULL(strstr(error.message, words));
  error = (struct brg_error){0};
}

static void a_bad_pool_is_refused(void) {
  expect_error(!brg_pool_create(&(struct brg_pool_spec){.workers = 257}, &error), BRG_INVALID,
               "limit of 256");
  struct brg_policy stale = {.abi = BRG_ABI + 1, .name = "stale"};
  expect_error(!brg_pool_create(&(struct brg_pool_spec){.policy = &stale}, &error), BRG_INVALID,
               "ABI");
  const double bad[][BRG_MAX_POLICY_PARAMETERS] = {{-1}, {NAN}, {INFINITY}};
  for (size_t i = 0; i < BRG_COUNT_OF(bad); i++)
    expect_error(!brg_pool_create(&(struct brg_pool_spec){.parameters = bad[i]}, &error),
                 BRG_INVALID, "min-run-us");
}

static void a_pool_needs_no_spec(void) {
  struct brg_pool *pool = brg_pool_create(NULL, NULL);
  CU_ASSERT(brg_pool_workers(pool) >= 1);
  brg_pool_destroy(pool);
}

static void bad_buckets_are_refused(void) {
  struct fixture fixture = fixture_open(1, NULL), other = fixture_open(1, NULL);
  struct brg_bucket *a = add_bucket(fixture, (struct brg_bucket_spec){"a"});
  struct brg_bucket *b = add_bucket(fixture, (struct brg_bucket_spec){"b", a});
  struct brg_bucket *c = add_bucket(fixture, (struct brg_bucket_spec){"c", b, .concurrent = true});
  expect_error(brg_bucket_wait_for(a, c, &error), BRG_INVALID, "cycle");
  expect_error(brg_bucket_wait_for(a, a, &error), BRG_INVALID, "cycle");
  expect_error(!brg_bucket_create(other.schedule, &(struct brg_bucket_spec){"d", a}, &error),
               BRG_INVALID, "another schedule");
  expect_error(!brg_bucket_create(other.schedule, &(struct brg_bucket_spec){0}, &error),
               BRG_INVALID, "name");
  CU_ASSERT_EQUAL(brg_submit(a, (struct brg_packet){0}), BRG_INVALID);

  CU_ASSERT_FALSE(brg_schedule_run(fixture.schedule));
  expect_error(!brg_bucket_create(fixture.schedule, &(struct brg_bucket_spec){"e"}, &error),
               BRG_INVALID, "middle of a round");

  atomic_size_t ran = 0;
  for (int i = 0; i < BRG_MAX_BUCKETS; i++)
    add_bucket(other, (struct brg_bucket_spec){.start = count_in(&ran)});
  expect_error(!brg_bucket_create(other.schedule, &(struct brg_bucket_spec){"f"}, &error),
               BRG_INVALID, "at most 64");
  brg_schedule_run(other.schedule);
  CU_ASSERT_EQUAL(ran, BRG_MAX_BUCKETS);
  fixture_close(fixture);
  fixture_close(other);
}

static void bad_context_sets_are_refused(void) {
  struct fixture fixture = fixture_open(2, NULL);
  struct brg_context_set_spec spec = {"set", SIZE_MAX};
  expect_error(!brg_context_set_create(fixture.schedule, &spec, &error), BRG_INVALID, "release_in");
  spec.release_in = add_bucket(fixture, (struct brg_bucket_spec){0});
  expect_error(!brg_context_set_create(fixture.schedule, &spec, &error), BRG_NO_MEMORY, "allocate");
  spec.bytes = 8;
  for (int i = 0; i < BRG_MAX_CONTEXT_SETS; i++)
    CU_ASSERT_PTR_NOT_NULL(brg_context_set_create(fixture.schedule, &spec, NULL));
  expect_error(!brg_context_set_create(fixture.schedule, &spec, &error), BRG_INVALID, "at most 4");
  fixture_close(fixture);
}

static size_t spawned;

static void spawn_until_refused(struct brg_worker *worker, struct brg_packet *packet) {
  struct brg_packet child = count_in(packet->words[0].pointer);
  while (brg_spawn(worker, &child)) spawned++;
}

static void a_round_completes_when_the_system_refuses_everything(void) {
  static const struct brg_packet_kind kind = {"spawn until refused", spawn_until_refused};
  struct fixture fixture = {brg_pool_create(&(struct brg_pool_spec){4, 4}, NULL)};
  fixture.schedule = brg_schedule_create(fixture.pool, NULL, NULL);
  atomic_size_t ran = 0;
  struct brg_bucket *bucket =
      add_bucket(fixture, (struct brg_bucket_spec){.start = {&kind, {{.pointer = (void *)&ran}}}});
  refusing = true;
  expect_error(!brg_schedule_create(fixture.pool, NULL, &error), BRG_NO_MEMORY, "cannot map");
  CU_ASSERT_EQUAL(brg_submit(bucket, count_in(&ran)), BRG_NO_MEMORY);
  CU_ASSERT_TRUE(brg_schedule_run(fixture.schedule));
  CU_ASSERT(spawned > 0);
  CU_ASSERT_EQUAL(ran, spawned);
  CU_ASSERT_EQUAL(brg_pool_start(fixture.pool), 0);
  refusing = false;
  CU_ASSERT_EQUAL(brg_pool_start(fixture.pool), 3);
  fixture_close(fixture);
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(a_bad_pool_is_refused),
      BRG_TEST(a_pool_needs_no_spec),
      BRG_TEST(bad_buckets_are_refused),
      BRG_TEST(bad_context_sets_are_refused),
      BRG_TEST(a_round_completes_when_the_system_refuses_everything),
      {0}};
  return brg_test_main(argc, argv, tests);
}
