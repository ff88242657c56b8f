#include "tests/scheduler/fixture.h"

#include <sched.h>

#include "scheduler/platform.h"

static unsigned wake_everyone(struct brg_policy_call *call, const struct brg_load *load) {
  (void)call;
  return load->sleeping;
}

const struct brg_policy eager_policy = {
    .abi = BRG_ABI, .name = "eager", .wake_count = wake_everyone};

struct fixture fixture_open(unsigned workers, const struct brg_policy *policy) {
  struct brg_pool_spec spec = {.workers = workers, .cpus = workers, .policy = policy};
  struct fixture fixture = {.pool = brg_pool_create(&spec, NULL)};
  BRG_CHECK("test.pool", fixture.pool && brg_pool_start(fixture.pool) == workers - 1);
  fixture.schedule = brg_schedule_create(fixture.pool, NULL, NULL);
  BRG_CHECK("test.schedule", fixture.schedule);
  return fixture;
}

void fixture_close(struct fixture fixture) {
  brg_schedule_destroy(fixture.schedule);
  brg_pool_destroy(fixture.pool);
}

struct brg_bucket *add_bucket(struct fixture fixture, struct brg_bucket_spec spec) {
  if (!spec.name) spec.name = "bucket";
  struct brg_bucket *bucket = brg_bucket_create(fixture.schedule, &spec, NULL);
  BRG_CHECK("test.bucket", bucket);
  return bucket;
}

void submit(struct brg_bucket *bucket, struct brg_packet packet) {
  BRG_CHECK("test.submit", brg_submit(bucket, packet) == BRG_OK);
}

void spawn(struct brg_worker *worker, struct brg_packet packet) {
  BRG_CHECK("test.spawn", brg_spawn(worker, &packet));
}

pthread_t start_thread(void *(*body)(void *), void *argument) {
  pthread_t thread;
  BRG_CHECK("test.thread", pthread_create(&thread, NULL, body, argument) == 0);
  return thread;
}

static void count(struct brg_worker *worker, struct brg_packet *packet) {
  (void)worker;
  atomic_fetch_add((atomic_size_t *)packet->words[0].pointer, 1);
}

struct brg_packet count_in(atomic_size_t *counter) {
  static const struct brg_packet_kind kind = {"count", count};
  return (struct brg_packet){&kind, {{.pointer = (void *)counter}}};
}

void await_count(atomic_size_t *counter, size_t least) {
  while (atomic_load(counter) < least) sched_yield();
}

void burn_ns(uint64_t duration_ns) {
  for (uint64_t until = brg_now_ns() + duration_ns; brg_now_ns() < until;) brg_relax();
}

size_t scaled(size_t count) { return SANITIZED ? count / 10 : count; }
