/* Random graphs of buckets under a policy whose every answer is random, and mostly absurd. */
#include "tests/scheduler/fixture.h"

enum { BUCKETS = 8, PACKETS = 600 };

/* Each bucket runs the packets 0 to PACKETS - 1. Counts are plain, so that ThreadSanitizer sees a
 * missing order as well. */
struct stage {
  struct brg_bucket *bucket;
  uint64_t waits_for;
  unsigned char runs[PACKETS];
  unsigned char rounds_drained;
};

static struct graph {
  struct stage stages[BUCKETS];
  struct brg_context_set *tallies;
  atomic_size_t out_of_order, tallied;
} graph;

static void run_packets(struct brg_worker *worker, struct brg_packet *packet) {
  struct stage *stage = packet->words[2].pointer;
  uintptr_t first = packet->words[0].number, end = packet->words[1].number;
  BRG_FOR_EACH_BIT (i, stage->waits_for) {
    graph.out_of_order += graph.stages[i].rounds_drained != stage->rounds_drained + 1;
  }
  stage->runs[first]++;
  ++*(size_t *)brg_lease(worker, graph.tallies);
  uint64_t random = first * end + (uintptr_t)stage;
  for (uintptr_t from = first + 1, to; from < end; from = to) {
    brg_test_random(&random, 1);
    to = from + 1 + (end % 5 == 0 ? 0 : brg_test_random(&random, end - from));
    struct brg_packet child = {packet->kind, {{from}, {to}, packet->words[2]}};
    if (to % 7 == 0)
      submit(stage->bucket, child);
    else
      spawn(worker, child);
  }
}

static void note_drained(struct brg_worker *worker, struct brg_packet *packet) {
  (void)worker;
  struct stage *stage = packet->words[0].pointer;
  stage->rounds_drained++;
  for (size_t i = 0; i < PACKETS; i++)
    graph.out_of_order += stage->runs[i] != stage->rounds_drained;
}

static void release_tally(struct brg_worker *worker, void *context) {
  (void)worker;
  graph.tallied += *(size_t *)context;
  *(size_t *)context = 0;
}

static unsigned any_count(struct brg_policy_call *call, const struct brg_load *load) {
  if (brg_policy_random(call) % (4 * load->sleeping)) return brg_policy_random(call) % 4 == 0;
  return brg_policy_random(call);
}
static unsigned any_index(struct brg_policy_call *call, unsigned limit) {
  (void)limit;
  return brg_policy_random(call);
}
static enum brg_order any_order(struct brg_policy_call *call) {
  return (enum brg_order)(brg_policy_random(call) % 4);
}
static size_t any_share(struct brg_policy_call *call, size_t available) {
  (void)available;
  return (size_t)(brg_policy_random(call) % 4) - 1;
}
static uint64_t any_spin(struct brg_policy_call *call, const struct brg_load *load) {
  (void)load;
  return brg_policy_random(call) % 20000;
}
static const struct brg_policy erratic_policy = {
    .abi = BRG_ABI,
    .name = "erratic",
    .wake_count = any_count,
    .first_helper = any_index,
    .order = any_order,
    .first_victim = any_index,
    .steal_count = any_share,
    .spin_ns = any_spin,
};

static void declare_graph(struct fixture fixture, uint64_t *random) {
  static const struct brg_packet_kind run = {"run", run_packets}, note = {"note", note_drained};
  graph = (struct graph){0};
  struct brg_bucket *last = add_bucket(fixture, (struct brg_bucket_spec){0});
  for (size_t i = 0; i < BUCKETS; i++) {
    struct stage *stage = &graph.stages[i];
    stage->bucket = add_bucket(fixture, (struct brg_bucket_spec){
                                            .start = {&run, {{0}, {PACKETS}, {.pointer = stage}}},
                                            .sentinel = {&note, {{.pointer = stage}}},
                                            .concurrent = brg_test_random(random, 4) == 0,
                                        });
    stage->waits_for = brg_test_random(random, brg_bit(i));
    stage->waits_for &= brg_test_random(random, brg_bit(i));
    BRG_FOR_EACH_BIT (j, stage->waits_for) {
      CU_ASSERT_EQUAL(brg_bucket_wait_for(stage->bucket, graph.stages[j].bucket, NULL), BRG_OK);
    }
    CU_ASSERT_EQUAL(brg_bucket_wait_for(last, stage->bucket, NULL), BRG_OK);
  }
  struct brg_context_set_spec spec = {"tallies", sizeof(size_t), NULL, release_tally, last};
  graph.tallies = brg_context_set_create(fixture.schedule, &spec, NULL);
}

static void every_packet_runs_once_and_in_order_whatever_the_policy(void) {
  static const unsigned worker_counts[] = {1, 2, 2, 3, 4, 8, 8, 63, 64, 65, 66, 256};
  const struct brg_policy *policies[] = {&erratic_policy, &brg_policy_adaptive, &eager_policy};
  uint64_t random = brg_test_seed();
  for (size_t i = 0; i < scaled(10) * BRG_COUNT_OF(worker_counts); i++) {
    unsigned workers = worker_counts[i % BRG_COUNT_OF(worker_counts)];
    /* To wake scores of threads for each packet would take seconds. */
    struct fixture fixture =
        fixture_open(workers, policies[brg_test_random(&random, workers > 8 ? 2 : 3)]);
    declare_graph(fixture, &random);
    for (size_t round = 1; round <= 4; round++) {
      while (!brg_schedule_run(fixture.schedule))
        brg_schedule_work(fixture.schedule, brg_test_random(&random, 50000));
      CU_ASSERT_EQUAL(graph.tallied, round * BUCKETS * PACKETS);
    }
    CU_ASSERT_EQUAL(graph.out_of_order, 0);
    struct brg_schedule_stats stats = brg_schedule_stats(fixture.schedule);
    CU_ASSERT_EQUAL(stats.contexts_prepared, stats.contexts_released);
    fixture_close(fixture);
  }
}

int main(int argc, char **argv) {
  static const struct brg_test tests[] = {
      BRG_TEST(every_packet_runs_once_and_in_order_whatever_the_policy), {0}};
  return brg_test_main(argc, argv, tests);
}
