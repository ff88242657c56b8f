/* The scheduler's three promises, each with its case forced. The linker routes the scheduler's
 * futex calls through this file, which counts wake-ups and can keep helpers from waking. */
#include <unistd.h>

#include "tests/scheduler/fixture.h"

void real_wait(_Atomic uint32_t *word, uint32_t value) __asm__("__real_brg_futex_wait");
void real_wake(_Atomic uint32_t *word) __asm__("__real_brg_futex_wake");
void freezing_wait(_Atomic uint32_t *word, uint32_t value) __asm__("__wrap_brg_futex_wait");
void counting_wake(_Atomic uint32_t *word) __asm__("__wrap_brg_futex_wake");

static atomic_size_t to_freeze, frozen, wakes;
static atomic_bool freezing;

static bool is_main_thread(void) { return gettid() == getpid(); }

void freezing_wait(_Atomic uint32_t *word, uint32_t value) {
  size_t wanted = to_freeze;
  while (!is_main_thread() && wanted > 0) {
    if (!atomic_compare_exchange_weak(&to_freeze, &wanted, wanted - 1)) continue;
    frozen++;
    while (freezing) usleep(1000);
    frozen--;
    break;
  }
  real_wait(word, value);
}

void counting_wake(_Atomic uint32_t *word) {
  wakes++;
  real_wake(word);
}

static struct fixture open_frozen(unsigned workers, unsigned helpers_frozen,
                                  const struct brg_policy *policy) {
  freezing = true;
  to_freeze = helpers_frozen;
  struct fixture fixture = fixture_open(workers, policy);
  await_count(&frozen, helpers_frozen);
  return fixture;
}

/* The schedule goes first: not even its destruction may wait for a frozen helper. */
static void close_frozen(struct fixture fixture) {
  brg_schedule_destroy(fixture.schedule);
  freezing = false;
  brg_pool_destroy(fixture.pool);
}

/* ---- No designated work ---- */

struct diary {
  pid_t prepared_by, used_by, released_by;
  int uses;
};
static struct diary released_diary;
static struct brg_context_set *diaries;

static void prepare_diary(struct brg_worker *worker, void *context) {
  (void)worker;
  *(struct diary *)context = (struct diary){.prepared_by = gettid()};
}

static void release_diary(struct brg_worker *worker, void *context) {
  (void)worker;
  released_diary = *(struct diary *)context;
  released_diary.released_by = gettid();
}

static void write_diary(struct brg_worker *worker, struct brg_packet *packet) {
  (void)packet;
  struct diary *diary = brg_lease(worker, diaries);
  diary->used_by = gettid();
  diary->uses++;
}
static const struct brg_packet_kind write_kind = {"write", write_diary};

static pthread_barrier_t turn;

static void *run_one_packet(void *schedule) {
  brg_schedule_work(schedule, 0);
  pthread_barrier_wait(&turn);
  pthread_barrier_wait(&turn); /* stay, so that the next thread has another id */
  return NULL;
}

static void *run_one_packet_and_end(void *schedule) {
  brg_schedule_work(schedule, 0);
  return NULL;
}

static void a_context_is_prepared_used_and_released_by_three_workers(void) {
  static const struct brg_policy wake_nobody = {.abi = BRG_ABI, .name = "nobody"};
  struct fixture fixture = fixture_open(4, &wake_nobody);
  struct brg_bucket *use = add_bucket(fixture, (struct brg_bucket_spec){.concurrent = true});
  struct brg_context_set_spec spec = {"diaries", sizeof(struct diary), prepare_diary, release_diary,
                                      add_bucket(fixture, (struct brg_bucket_spec){.after = use})};
  diaries = brg_context_set_create(fixture.schedule, &spec, NULL);
  for (int i = 0; i < 2; i++) submit(use, (struct brg_packet){&write_kind});
  CU_ASSERT_FALSE(brg_schedule_run(fixture.schedule));

  pthread_barrier_init(&turn, NULL, 2);
  pthread_t first = start_thread(run_one_packet, fixture.schedule);
  pthread_barrier_wait(&turn);
  pthread_join(start_thread(run_one_packet_and_end, fixture.schedule), NULL);
  pthread_barrier_wait(&turn);
  pthread_join(first, NULL);
  pthread_barrier_destroy(&turn);
  CU_ASSERT_TRUE(brg_schedule_run(fixture.schedule));

  CU_ASSERT_EQUAL(released_diary.uses, 2);
  CU_ASSERT_NOT_EQUAL(released_diary.prepared_by, released_diary.used_by);
  CU_ASSERT_NOT_EQUAL(released_diary.prepared_by, gettid());
  CU_ASSERT_NOT_EQUAL(released_diary.used_by, gettid());
  CU_ASSERT_EQUAL(released_diary.released_by, gettid());
  struct brg_schedule_stats stats = brg_schedule_stats(fixture.schedule);
  CU_ASSERT_EQUAL(stats.contexts_prepared, 1);
  CU_ASSERT_EQUAL(stats.contexts_leased, 2);
  CU_ASSERT_EQUAL(stats.contexts_released, 1);
  fixture_close(fixture);
}

/* ---- A late worker costs nothing ---- */

static void run_leasing_rounds(struct fixture fixture, size_t rounds) {
  struct brg_bucket *use = add_bucket(fixture, (struct brg_bucket_spec){0});
  struct brg_context_set_spec spec = {
      "diaries", sizeof(struct diary),
      .release_in = add_bucket(fixture, (struct brg_bucket_spec){.after = use})};
  diaries = brg_context_set_create(fixture.schedule, &spec, NULL);
  atomic_size_t ran = 0;
  for (size_t round = 0; round < rounds; round++) {
    for (int i = 0; i < 20; i++) {
      submit(use, (struct brg_packet){&write_kind});
      submit(use, count_in(&ran));
    }
    brg_schedule_expect(fixture.schedule, 1000000000);
    CU_ASSERT_TRUE(brg_schedule_run(fixture.schedule));
  }
  CU_ASSERT_EQUAL(ran, 20 * rounds);
}

static void rounds_finish_with_every_helper_frozen(void) {
  const struct brg_policy *policies[] = {&brg_policy_adaptive, &eager_policy};
  for (size_t i = 0; i < BRG_COUNT_OF(policies); i++) {
    struct fixture fixture = open_frozen(8, 7, policies[i]);
    wakes = 0;
    run_leasing_rounds(fixture, 1000);
    CU_ASSERT_EQUAL(frozen, 7);
    /* All that they cost is one call each, in a thousand rounds. */
    CU_ASSERT_EQUAL(wakes, 7);
    CU_ASSERT_EQUAL(brg_schedule_stats(fixture.schedule).contexts_prepared, 1000);
    close_frozen(fixture);
  }
}

static void rounds_finish_with_one_of_sixteen_workers_frozen(void) {
  struct fixture fixture = open_frozen(16, 1, &eager_policy);
  run_leasing_rounds(fixture, scaled(2000));
  CU_ASSERT_EQUAL(frozen, 1);
  close_frozen(fixture);
}

/* ---- No futile wake-ups ---- */

static size_t wakeups_given(size_t packets, uint64_t expected_ns, uint64_t alone_ns,
                            unsigned cpus) {
  /* A run that is delayed outlasts its forecast and earns help, so the bars are set past any delay:
   * a run of 50 s, and shares of 20 s. */
  struct brg_policy_choice choice;
  CU_ASSERT_EQUAL_FATAL(
      brg_policy_parse("adaptive:min-run-us=50e6:latency-factor=1e6", &choice, NULL), BRG_OK);

  freezing = true;
  to_freeze = 15;
  struct fixture fixture = {
      brg_pool_create(&(struct brg_pool_spec){16, cpus, choice.policy, choice.parameters}, NULL)};
  brg_pool_start(fixture.pool);
  await_count(&frozen, 15);
  fixture.schedule = brg_schedule_create(fixture.pool, NULL, NULL);
  struct brg_bucket *bucket = add_bucket(fixture, (struct brg_bucket_spec){0});
  atomic_size_t ran = 0;
  for (size_t i = 0; i < packets; i++) submit(bucket, count_in(&ran));
  wakes = 0;
  brg_schedule_expect(fixture.schedule, expected_ns);
  brg_schedule_expect_alone(fixture.schedule, alone_ns);
  brg_schedule_run(fixture.schedule);
  size_t counted = wakes;
  CU_ASSERT_EQUAL(brg_schedule_stats(fixture.schedule).wakeups, counted);
  close_frozen(fixture);
  return counted;
}

static size_t wakeups_for(size_t packets, uint64_t expected_ns, unsigned cpus) {
  return wakeups_given(packets, expected_ns, 0, cpus);
}

static void the_default_policy_wakes_only_for_work_that_repays_it(void) {
  const uint64_t second_ns = 1000000000, plenty_ns = 100000 * second_ns;
  CU_ASSERT_EQUAL(wakeups_for(5000, 45 * second_ns, 16), 0);
  CU_ASSERT_EQUAL(wakeups_given(5000, plenty_ns, plenty_ns, 16), 0);
  CU_ASSERT_EQUAL(wakeups_for(5000, 75 * second_ns, 16), 2); /* three shares */
  CU_ASSERT_EQUAL(wakeups_for(1, plenty_ns, 16), 0);         /* nothing to give away */
  CU_ASSERT_EQUAL(wakeups_for(2, plenty_ns, 16), 1);
  CU_ASSERT_EQUAL(wakeups_for(5000, plenty_ns, 4), 3); /* no more workers than CPUs */
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(a_context_is_prepared_used_and_released_by_three_workers),
      BRG_TEST(rounds_finish_with_every_helper_frozen),
      BRG_TEST(rounds_finish_with_one_of_sixteen_workers_frozen),
      BRG_TEST(the_default_policy_wakes_only_for_work_that_repays_it),
      {0}};
  return brg_test_main(argc, argv, tests);
}
