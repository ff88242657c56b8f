/* How a pause is divided among its causes, against a count of every moment. */
#include "tests/timeline/script.h"

enum { TRIALS = 300, MAX_WORKERS = 4, MOMENTS = 200, MOMENT_NS = 100000, MAX_PACKETS = 1000 };

struct worker {
  unsigned packet; /* from 1; 0 if idle */
  uint64_t cpu_ns;
  bool starved; /* gets no CPU in this packet */
};

struct expected {
  uint64_t stopping_ns, idle_ns, overlapped_ns, packet_ns, starved_alone_ns;
  uint64_t alone_ns[MAX_PACKETS];
  unsigned packets;
};

static void send_packet_edge(struct timeline *timeline, enum event_kind kind, uint64_t now_ns,
                             unsigned thread, const struct worker *worker) {
  send_event(timeline, &(struct event){kind, now_ns, 1, thread, .cpu_ns = worker->cpu_ns + 1,
                                       .packet_begin = {"mark", "trace"}});
}

static void count_moment(struct expected *expected, struct worker workers[MAX_WORKERS]) {
  unsigned running = 0;
  const struct worker *last = NULL;
  for (struct worker *worker = workers; worker < workers + MAX_WORKERS; worker++) {
    if (!worker->starved) worker->cpu_ns += MOMENT_NS;
    running += worker->packet > 0;
    if (worker->packet) last = worker;
  }
  expected->packet_ns += running * (uint64_t)MOMENT_NS;
  *(running == 0    ? &expected->idle_ns
    : running > 1   ? &expected->overlapped_ns
    : last->starved ? &expected->starved_alone_ns
                    : &expected->alone_ns[last->packet]) += MOMENT_NS;
}

static json_t *random_pause(uint64_t *random, bool starving, struct expected *expected) {
  struct timeline *timeline = timeline_create();
  struct worker workers[MAX_WORKERS] = {0};
  unsigned count = 1 + brg_test_random(random, MAX_WORKERS);
  uint64_t patience = 2 + brg_test_random(random, 80);
  uint64_t now_ns = expected->stopping_ns = brg_test_random(random, MOMENTS) * MOMENT_NS;
  SEND(timeline, 0, 0, stop_request, "main", 1);
  SEND(timeline, now_ns, 9, mutator_arrive, "other");
  for (int moment = 0; moment <= MOMENTS; moment++, now_ns += MOMENT_NS) {
    for (unsigned i = 0; i < count; i++) {
      struct worker *worker = &workers[i];
      if (worker->packet && (moment == MOMENTS || brg_test_random(random, patience) == 0)) {
        send_packet_edge(timeline, EVENT_packet_end, now_ns, i, worker);
        *worker = (struct worker){.cpu_ns = worker->cpu_ns};
      }
      if (!worker->packet && moment < MOMENTS && brg_test_random(random, patience / 2) == 0) {
        send_packet_edge(timeline, EVENT_packet_begin, now_ns, i, worker);
        worker->packet = ++expected->packets;
        worker->starved = starving && brg_test_random(random, 3) == 0;
      }
    }
    if (moment < MOMENTS) count_moment(expected, workers);
  }
  SEND(timeline, now_ns - MOMENT_NS, 0, resume, now_ns - MOMENT_NS);
  return summarise(timeline);
}

static void check_pause(uint64_t *random, bool starving) {
  struct expected expected = {0};
  json_auto_t *summary = random_pause(random, starving, &expected);
  const json_t *pause = value_at(summary, "heaps.0.worst.0");
  const json_t *shares = value_at(pause, "shares_ns");
  uint64_t alone_ns = 0, longest_ns = 0, total_ns = 0, largest_ns = 0;
  for (unsigned packet = 1; packet <= expected.packets; packet++) {
    alone_ns += expected.alone_ns[packet];
    longest_ns = MAX(longest_ns, expected.alone_ns[packet]);
  }
  uint64_t long_ns = 2 * longest_ns > alone_ns ? longest_ns : 0;
  CU_ASSERT_EQUAL(number_at(shares, "late_mutator"), expected.stopping_ns);
  CU_ASSERT_EQUAL(number_at(shares, "outside_packets"), expected.idle_ns);
  CU_ASSERT_EQUAL(number_at(shares, "long_packet"), long_ns);
  CU_ASSERT_EQUAL(number_at(shares, "serial_stretch"), alone_ns - long_ns);
  CU_ASSERT(number_at(shares, "descheduled_worker") >= expected.starved_alone_ns);
  if (!starving) CU_ASSERT_EQUAL(number_at(shares, "parallel_work"), expected.overlapped_ns);

  const char *cause;
  const json_t *share;
  json_object_foreach((json_t *)shares, cause, share) {
    total_ns += json_integer_value(share);
    largest_ns = MAX(largest_ns, (uint64_t)json_integer_value(share));
  }
  CU_ASSERT_EQUAL(total_ns, number_at(pause, "duration_ns"));
  CU_ASSERT_EQUAL(number_at(shares, json_string_value(value_at(pause, "waited_for"))), largest_ns);
  CU_ASSERT_DOUBLE_EQUAL(json_real_value(value_at(summary, "heaps.0.parallelism")),
                         (double)expected.packet_ns / (double)total_ns, 1e-9);
}

static void test_each_moment_goes_to_one_cause(void) {
  uint64_t random = brg_test_seed();
  for (int trial = 0; trial < TRIALS; trial++) check_pause(&random, false);
}

static void test_time_off_the_cpu_is_not_taken_for_work(void) {
  uint64_t random = brg_test_seed();
  for (int trial = 0; trial < TRIALS; trial++) check_pause(&random, true);
}

int main(int argc, char **argv) {
  return brg_test_main(argc, argv,
                       (struct brg_test[]){BRG_TEST(test_each_moment_goes_to_one_cause),
                                           BRG_TEST(test_time_off_the_cpu_is_not_taken_for_work),
                                           {0}});
}
