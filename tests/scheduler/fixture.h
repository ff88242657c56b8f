/* What the scheduler's suites share. CUnit is for the main thread, so packets only count. */
#pragma once

#include <brigade/policy.h>
#include <brigade/scheduler.h>
#include <pthread.h>
#include <stdatomic.h>

#include "scheduler/support.h"
#include "tests/support/suite.h"

struct fixture {
  struct brg_pool *pool;
  struct brg_schedule *schedule;
};

/* Wakes every sleeper at every chance, and never spins: as many races as a policy can cause. */
extern const struct brg_policy eager_policy;

/* The pool believes that each worker has a CPU. Its helpers have been started. */
struct fixture fixture_open(unsigned workers, const struct brg_policy *policy);
void fixture_close(struct fixture fixture);

/* These abort on failure. */
struct brg_bucket *add_bucket(struct fixture fixture, struct brg_bucket_spec spec);
void submit(struct brg_bucket *bucket, struct brg_packet packet);
void spawn(struct brg_worker *worker, struct brg_packet packet);
pthread_t start_thread(void *(*body)(void *), void *argument);

/* A packet that adds one to `*counter`. */
struct brg_packet count_in(atomic_size_t *counter);

void await_count(atomic_size_t *counter, size_t least);
void burn_ns(uint64_t duration_ns);

/* `count`, or a tenth of it under a sanitizer. */
size_t scaled(size_t count);
