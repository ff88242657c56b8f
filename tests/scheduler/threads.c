/* Threads that come from outside: submitters, guests, and the runners of other schedules. */
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/scheduler/fixture.h"

/* ---- A packet that arrives as its bucket drains ---- */

struct race {
  struct brg_bucket *bucket;
  atomic_size_t started, accepted, refused, ran, overtaken;
  atomic_bool over;
};

static void start_race(struct brg_worker *worker, struct brg_packet *packet) {
  (void)worker;
  struct race *race = packet->words[0].pointer;
  burn_ns(race->started++ % 64 * 20); /* so that the drain sweeps across the submission */
}

/* `accepted` is raised after the submission returns, so it can trail but never lead. */
static void check_race(struct brg_worker *worker, struct brg_packet *packet) {
  (void)worker;
  struct race *race = packet->words[0].pointer;
  size_t accepted = race->accepted;
  race->overtaken += race->ran < accepted;
}

static void *submit_once_a_round(void *argument) {
  struct race *race = argument;
  for (size_t seen = 0, idle = 0; !race->over;) {
    if (race->started == seen) {
      if (++idle % 4096 == 0) sched_yield();
      continue;
    }
    seen = race->started;
    if (brg_submit(race->bucket, count_in(&race->ran)) == BRG_OK)
      race->accepted++;
    else
      race->refused++;
  }
  return NULL;
}

static void a_packet_added_as_the_last_worker_stops_runs_once_and_in_time(void) {
  static const struct brg_packet_kind start = {"start", start_race}, check = {"check", check_race};
  static const unsigned worker_counts[] = {1, 2, 8};
  for (size_t i = 0; i < BRG_COUNT_OF(worker_counts); i++) {
    struct fixture fixture = fixture_open(worker_counts[i], &eager_policy);
    struct race race = {0};
    race.bucket =
        add_bucket(fixture, (struct brg_bucket_spec){.start = {&start, {{.pointer = &race}}}});
    add_bucket(fixture, (struct brg_bucket_spec){.after = race.bucket,
                                                 .start = {&check, {{.pointer = &race}}}});
    pthread_t submitter = start_thread(submit_once_a_round, &race);
    while (race.started < scaled(100000) || race.accepted == 0) brg_schedule_run(fixture.schedule);
    race.over = true;
    pthread_join(submitter, NULL);
    brg_schedule_run(fixture.schedule); /* for a packet that came between rounds */
    CU_ASSERT_EQUAL(race.ran, race.accepted);
    CU_ASSERT_EQUAL(race.overtaken, 0);
    fixture_close(fixture);
  }
}

/* ---- Guests ---- */

struct guest {
  struct brg_schedule *schedule;
  struct brg_ticket ticket;
};
static _Thread_local bool is_guest;

static void *assist(void *argument) {
  struct guest *guest = argument;
  is_guest = true;
  brg_schedule_assist(guest->schedule, guest->ticket);
  return NULL;
}

/* Keeps a packet on offer until a guest has run one. */
static void wait_for_guest(struct brg_worker *worker, struct brg_packet *packet) {
  atomic_size_t *by_guests = packet->words[0].pointer;
  *by_guests += is_guest;
  if (*by_guests > 0) return;
  spawn(worker, *packet);
  sched_yield();
}

static void guests_run_packets_until_they_are_dismissed(void) {
  static const struct brg_packet_kind kind = {"wait for a guest", wait_for_guest};
  struct fixture fixture = {
      brg_pool_create(&(struct brg_pool_spec){.workers = 3, .policy = &eager_policy}, NULL)};
  /* No helper starts in a pause, so only the guests can help. */
  fixture.schedule =
      brg_schedule_create(fixture.pool, &(struct brg_schedule_spec){.runs_in_pauses = true}, NULL);
  atomic_size_t by_guests;
  add_bucket(fixture,
             (struct brg_bucket_spec){.start = {&kind, {{.pointer = (void *)&by_guests}}}});
  for (int round = 0; round < 50; round++) {
    by_guests = 0;
    struct guest guest = {fixture.schedule, brg_schedule_ticket(fixture.schedule)};
    pthread_t guests[5]; /* more than there are seats */
    for (size_t i = 0; i < BRG_COUNT_OF(guests); i++) guests[i] = start_thread(assist, &guest);
    CU_ASSERT_TRUE(brg_schedule_run(fixture.schedule));
    brg_schedule_dismiss(fixture.schedule);
    for (size_t i = 0; i < BRG_COUNT_OF(guests); i++) pthread_join(guests[i], NULL);
    CU_ASSERT(by_guests > 0);
  }
  fixture_close(fixture);
}

static void a_dismissal_counts_from_when_the_ticket_was_taken(void) {
  struct fixture fixture = fixture_open(2, NULL);
  struct brg_ticket ticket = brg_schedule_ticket(fixture.schedule);
  brg_schedule_dismiss(fixture.schedule);
  brg_schedule_assist(fixture.schedule, ticket);
  CU_ASSERT_NOT_EQUAL(brg_schedule_ticket(fixture.schedule).dismissals, ticket.dismissals);
  fixture_close(fixture);
}

/* ---- Shared pools ---- */

static void count_for_owner(struct brg_worker *worker, struct brg_packet *packet) {
  atomic_fetch_add((atomic_size_t *)brg_worker_owner(worker), 1);
  for (int i = 0; packet->words[0].number > 0 && i < 2; i++)
    spawn(worker, (struct brg_packet){packet->kind, {{packet->words[0].number - 1}}});
}
static const struct brg_packet_kind tree_kind = {"tree", count_for_owner};

struct tenant {
  struct brg_pool *pool;
  atomic_size_t ran;
};

static void *create_run_and_destroy(void *argument) {
  struct tenant *tenant = argument;
  for (size_t i = 0; i < scaled(500); i++) {
    struct brg_schedule_spec spec = {.owner = (void *)&tenant->ran};
    struct fixture own = {tenant->pool, brg_schedule_create(tenant->pool, &spec, NULL)};
    add_bucket(own, (struct brg_bucket_spec){.start = {&tree_kind, {{6}}}});
    brg_schedule_run(own.schedule);
    brg_schedule_destroy(own.schedule); /* with helpers still on their way */
  }
  return NULL;
}

static void schedules_come_and_go_on_a_shared_pool(void) {
  struct brg_pool *pool =
      brg_pool_create(&(struct brg_pool_spec){.workers = 4, .policy = &eager_policy}, NULL);
  struct tenant tenants[] = {{pool}, {pool}, {pool}};
  pthread_t threads[BRG_COUNT_OF(tenants)];
  for (size_t i = 0; i < BRG_COUNT_OF(tenants); i++)
    threads[i] = start_thread(create_run_and_destroy, &tenants[i]);
  for (size_t i = 0; i < BRG_COUNT_OF(tenants); i++) {
    pthread_join(threads[i], NULL);
    CU_ASSERT_EQUAL(tenants[i].ran, 127 * scaled(500));
  }
  brg_pool_destroy(pool);
}

static void a_schedule_is_destroyed_in_the_middle_of_endless_work(void) {
  struct brg_pool *pool =
      brg_pool_create(&(struct brg_pool_spec){.workers = 4, .policy = &eager_policy}, NULL);
  for (int i = 0; i < 20; i++) {
    atomic_size_t ran = 0;
    struct brg_schedule_spec spec = {.owner = (void *)&ran};
    struct fixture own = {pool, brg_schedule_create(pool, &spec, NULL)};
    add_bucket(own, (struct brg_bucket_spec){.start = {&tree_kind, {{60}}}, .concurrent = true});
    CU_ASSERT_FALSE(brg_schedule_run(own.schedule));
    while (ran < 1000) brg_schedule_work(own.schedule, 1000);
    brg_schedule_destroy(own.schedule);
    size_t at_the_end = ran;
    sched_yield();
    CU_ASSERT_EQUAL(ran, at_the_end);
  }
  brg_pool_destroy(pool);
}

/* ---- Fork ---- */

static atomic_size_t met;

/* It ends only once two workers are in it. */
static void meet(struct brg_worker *worker, struct brg_packet *packet) {
  if (met++ == 0) spawn(worker, *packet);
  while (met < 2) {
    brg_worker_advice(worker, false);
    sched_yield();
  }
}

static void run_a_meeting(struct fixture fixture) {
  met = 0;
  brg_schedule_run(fixture.schedule);
}

static void a_forked_child_gets_helpers_of_its_own(void) {
  static const struct brg_packet_kind meeting = {"meet", meet};
  struct fixture fixture = fixture_open(2, &eager_policy);
  add_bucket(fixture, (struct brg_bucket_spec){.start = {&meeting}});
  for (int i = 0; i < 20; i++) {
    run_a_meeting(fixture);
    pid_t child = fork();
    if (child == 0) {
      alarm(60);
      if (!SANITIZED && !EMULATED) run_a_meeting(fixture); /* they start no thread after a fork */
      fixture_close(fixture);
      _exit(0);
    }
    int status = -1;
    CU_ASSERT_FATAL(waitpid(child, &status, 0) == child && status == 0);
  }
  fixture_close(fixture);
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(a_packet_added_as_the_last_worker_stops_runs_once_and_in_time),
      BRG_TEST(guests_run_packets_until_they_are_dismissed),
      BRG_TEST(a_dismissal_counts_from_when_the_ticket_was_taken),
      BRG_TEST(schedules_come_and_go_on_a_shared_pool),
      BRG_TEST(a_forked_child_gets_helpers_of_its_own),
      BRG_TEST(a_schedule_is_destroyed_in_the_middle_of_endless_work),
      {0}};
  return brg_test_main(argc, argv, tests);
}
