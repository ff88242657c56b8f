/* Timelines fed from memory, with orders of events that a recording gives only by chance. */
#include <glib/gstdio.h>

#include "tests/timeline/script.h"
#include "tools/timeline/packet_graph.h"

enum { MAIN = 1, HELPER = 2 };
#define MS UINT64_C(1000000)

static bool says(const json_t *summary, const char *path, const char *words) {
  return strstr(json_string_value(value_at(summary, path)), words);
}

static void send_round(struct timeline *timeline, uint64_t at, uint64_t work_ns) {
  SEND(timeline, at, MAIN, bucket_open, "first");
  SEND(timeline, at, MAIN, bucket_open, "beside");
  SEND(timeline, at + 10, MAIN, packet_begin, "split", "first");
  SEND(timeline, at + 20, HELPER, steal, 0, 1);
  SEND(timeline, at + 30, HELPER, packet_begin, "part", "first");
  SEND(timeline, at + 40, MAIN, packet_end, "split");
  SEND(timeline, at + 30 + work_ns, HELPER, packet_end, "part");
  SEND(timeline, at + 40 + work_ns, HELPER, bucket_drained, "first");
  SEND(timeline, at + 41 + work_ns, HELPER, bucket_open, "last");
  SEND(timeline, at + 42 + work_ns, HELPER, packet_begin, "tidy", "last");
  SEND(timeline, at + 43 + work_ns, HELPER, packet_end, "tidy");
  SEND(timeline, at + 44 + work_ns, HELPER, bucket_drained, "beside");
  SEND(timeline, at + 50 + work_ns, HELPER, bucket_drained, "last");
}

static void test_rounds_stand_in_for_pauses_and_percentiles_are_ranks(void) {
  struct timeline *timeline = timeline_create();
  for (uint64_t round = 1; round <= 200; round++)
    send_round(timeline, round * MS, round * 37 % 200 * 100 + 50);
  json_auto_t *summary = summarise(timeline);
  CU_ASSERT(says(summary, "heaps.0.unit", "round"));
  CU_ASSERT_EQUAL(number_at(summary, "heaps.0.pauses.count"), 200);
  CU_ASSERT_EQUAL(number_at(summary, "heaps.0.pauses.p50_ns"), 10000);
  CU_ASSERT_EQUAL(number_at(summary, "heaps.0.pauses.p99_ns"), 19800);
  CU_ASSERT_EQUAL(number_at(summary, "heaps.0.pauses.max_ns"), 20000);
  CU_ASSERT(says(summary, "heaps.0.worst.0.diagnosis", "One long packet: “part”"));
}

/* `buckets` is JSON, with ' for ". */
static bool replays_as(const struct timeline *timeline, const char *buckets) {
  g_autofree char *text = g_strdelimit(g_strdup(buckets), "'", '"');
  json_auto_t *expected = json_loads(text, 0, NULL);
  json_auto_t *graph = timeline_packet_graph(timeline, 0, NULL);
  return json_equal(json_object_get(graph, "buckets"), expected);
}

static void test_round_reads_as_a_packet_graph(void) {
  struct timeline *timeline = timeline_create();
  for (uint64_t round = 1; round <= 3; round++)
    send_round(timeline, round * MS, round == 2 ? 900 : 100);
  timeline_finish(timeline);
  g_autoptr(GError) error = NULL;
  CU_ASSERT_PTR_NULL(timeline_packet_graph(timeline, 4, &error));
  CU_ASSERT(error && strstr(error->message, "numbered 4"));
  CU_ASSERT(replays_as(
      timeline,
      "[{'name':'1 "
      "first','after':[],'packets':[{'name':'part','us':0.9},{'name':'split','us':0.03}]},"
      "{'name':'2 beside','after':[],'packets':[]},"
      "{'name':'3 last','after':['1 first'],'packets':[{'name':'tidy','us':0.001}]}]"));
  timeline_destroy(timeline);
}

static void test_buckets_of_one_name_replay_apart(void) {
  struct timeline *timeline = timeline_create();
  SEND(timeline, 0, MAIN, stop_request, "main", 0);
  SEND(timeline, 0, MAIN, collection_begin, 1, "request", "full", 0);
  for (uint64_t at = 1000; at <= 3000; at += 2000) {
    SEND(timeline, at, MAIN, bucket_open, "sweep");
    SEND(timeline, at, MAIN, packet_begin, "table", "sweep");
    SEND(timeline, 2 * at, MAIN, packet_end, "table");
    SEND(timeline, 2 * at, MAIN, bucket_drained, "sweep");
  }
  SEND(timeline, MS, MAIN, collection_end, 1, 0, 0, 0);
  timeline_finish(timeline);
  CU_ASSERT(
      replays_as(timeline,
                 "[{'name':'1 sweep','after':[],'packets':[{'name':'table','us':1.0}]},"
                 "{'name':'2 sweep','after':['1 sweep'],'packets':[{'name':'table','us':3.0}]}]"));
  timeline_destroy(timeline);
}

static void test_notify_pairs_with_its_unpark_in_any_order(void) {
  struct timeline *timeline = timeline_create();
  SEND(timeline, 0, HELPER, park, "helper", 0);
  SEND(timeline, 100, MAIN, notify, HELPER, "work");
  SEND(timeline, 130, HELPER, unpark, "helper");
  SEND(timeline, 200, MAIN, notify, HELPER, "work"); /* before the park that it ends */
  SEND(timeline, 205, HELPER, park, "helper", 0);
  SEND(timeline, 210, HELPER, unpark, "helper");
  SEND(timeline, 220, HELPER, packet_begin, "mark", "trace");
  SEND(timeline, 230, HELPER, packet_end, "mark");
  SEND(timeline, 240, HELPER, park, "helper", 1);
  SEND(timeline, 300, HELPER, unpark, "helper");
  SEND(timeline, 305, MAIN, notify, HELPER, "work"); /* after the unpark that it caused */
  SEND(timeline, 310, HELPER, park, "helper", 0);
  SEND(timeline, 9000, MAIN, notify, HELPER, "dismiss");
  SEND(timeline, 9900, HELPER, unpark, "helper");
  SEND(timeline, 10000, MAIN, notify, 0, "work"); /* of a thread that has yet to start */
  SEND(timeline, 10500, HELPER + 1, unpark, "helper");
  json_auto_t *summary = summarise(timeline);
  CU_ASSERT_EQUAL(number_at(summary, "heaps.0.wakeups.count"), 4);
  CU_ASSERT_EQUAL(number_at(summary, "heaps.0.wakeups.futile"), 3);
  CU_ASSERT_EQUAL(number_at(summary, "heaps.0.wakeups.latency.count"), 4);
  CU_ASSERT_EQUAL(number_at(summary, "heaps.0.wakeups.latency.total_ns"), 30 + 10 + 0 + 500);
}

static void test_heaps_that_share_a_helper_are_told_apart(void) {
  struct timeline *timeline = timeline_create();
  SEND_TO(timeline, 1, 0, HELPER, park, "helper", 0);
  SEND_TO(timeline, 2, 100, MAIN, notify, HELPER, "work");
  SEND_TO(timeline, 2, 150, HELPER, unpark, "helper");
  SEND_TO(timeline, 2, 160, HELPER, park, "helper", 0);
  json_auto_t *summary = summarise(timeline);
  CU_ASSERT_EQUAL(number_at(summary, "heaps.0.wakeups.count"), 0);
  CU_ASSERT_EQUAL(number_at(summary, "heaps.1.wakeups.latency.max_ns"), 50);
}

static void test_pause_that_the_trace_joins_midway_keeps_its_length(void) {
  struct timeline *timeline = timeline_create();
  SEND(timeline, 0, HELPER, packet_end, "mark");
  SEND(timeline, 800, MAIN, resume, 500);
  json_auto_t *summary = summarise(timeline);
  CU_ASSERT_EQUAL(number_at(summary, "heaps.0.worst.0.duration_ns"), 500);
  CU_ASSERT(says(summary, "heaps.0.worst.0.diagnosis", "missing"));
}

static void test_loss_does_not_join_two_pauses_or_two_packets_into_one(void) {
  struct timeline *timeline = timeline_create();
  SEND(timeline, 0, MAIN, stop_request, "main", 0);
  SEND(timeline, 10, MAIN, packet_begin, "mark", "trace");
  timeline_sink(timeline)->lose(timeline_sink(timeline), (struct loss){20, 9 * MS, 7});
  SEND(timeline, 9 * MS + 10, MAIN, packet_end, "mark");
  SEND(timeline, 9 * MS + 20, MAIN, resume, 300);
  json_auto_t *summary = summarise(timeline);
  CU_ASSERT_EQUAL(number_at(summary, "lost.events"), 7);
  CU_ASSERT_EQUAL(number_at(summary, "heaps.0.pauses.total_ns"), 300);
  CU_ASSERT_EQUAL(number_at(summary, "heaps.0.packets.0.max_ns"), 0);
  CU_ASSERT(json_is_true(value_at(summary, "heaps.0.worst.0.incomplete")));
}

static void test_background_packet_counts_only_where_it_reaches_into_a_pause(void) {
  struct timeline *timeline = timeline_create();
  SEND(timeline, 0, HELPER, packet_begin, "mark", "background");
  SEND(timeline, 1000, MAIN, stop_request, "main", 0);
  SEND(timeline, 1400, HELPER, packet_end, "mark");
  SEND(timeline, 1500, MAIN, resume, 500);
  json_auto_t *summary = summarise(timeline);
  CU_ASSERT_EQUAL(number_at(summary, "heaps.0.shares_ns.long_packet"), 400);
  CU_ASSERT_EQUAL(number_at(summary, "heaps.0.packets.0.total_ns"), 1400);
}

static void test_gap_names_the_thread_that_held_it_up(void) {
  struct timeline *timeline = timeline_create();
  SEND(timeline, 0, MAIN, stop_request, "main", 0);
  SEND(timeline, 10, MAIN, park, "runner", 0);
  SEND(timeline, 20, HELPER, notify, MAIN, "done");
  SEND(timeline, 3 * MS, MAIN, unpark, "runner");
  SEND(timeline, 3 * MS, MAIN, resume, 3 * MS);

  SEND(timeline, 4 * MS, MAIN, stop_request, "main", 0);
  send_event(timeline, &(struct event){EVENT_bucket_open, 4 * MS + 1, 1, MAIN, .cpu_ns = 100});
  send_event(timeline, &(struct event){EVENT_resume, 6 * MS, 1, MAIN, .cpu_ns = 200});
  json_auto_t *summary = summarise(timeline);
  CU_ASSERT(says(summary, "heaps.0.worst.0.diagnosis", "while “main” was waking"));
  CU_ASSERT(says(summary, "heaps.0.worst.1.diagnosis", "while “main” was off its CPU"));
}

static void test_threads_of_one_name_are_told_apart(void) {
  struct timeline *timeline = timeline_create();
  SEND(timeline, 0, 71, stop_request, "vm", 1);
  SEND(timeline, MS, 72, mutator_arrive, "vm");
  SEND(timeline, MS, 71, resume, MS);
  json_auto_t *summary = summarise(timeline);
  CU_ASSERT(says(summary, "heaps.0.worst.0.diagnosis", "“vm 72” took 1 ms"));
}

static void send_random_event(struct timeline *timeline, uint64_t *random, uint64_t now_ns) {
  static const char *const names[] = {"work", "trace", "\xff\"<", "", NULL};
  struct event event = {brg_test_random(random, EVENT_KINDS), now_ns,
                        brg_test_random(random, 3),           brg_test_random(random, 3),
                        names[brg_test_random(random, 5)],    brg_test_random(random, now_ns + 1)};
#define NUMBER(field) \
  fields->field = brg_test_random(random, 8) ? brg_test_random(random, 4) : INT64_MAX;
#define TEXT(field) fields->field = names[brg_test_random(random, 5)];
#define FILL(name, meaning, assignments)       \
  if (event.kind == EVENT_##name) {            \
    __auto_type fields = &event.name;          \
    assignments /* NOLINT(bugprone-macro-*) */ \
  }
  BRG_EVENTS(FILL, NUMBER, TEXT)
  send_event(timeline, &event);
}

static void test_events_in_any_order_give_whole_reports(void) {
  uint64_t random = brg_test_seed();
  g_autofree char *path = NULL;
  g_close(g_file_open_tmp("brigade-XXXXXX", &path, NULL), NULL);
  for (int trial = 0; trial < 150; trial++) {
    struct timeline *timeline = timeline_create();
    uint64_t now_ns = 0;
    for (uint64_t left = brg_test_random(&random, 300); left > 0; left--) {
      now_ns += brg_test_random(&random, 3) * brg_test_random(&random, MS);
      send_random_event(timeline, &random, now_ns);
      if (brg_test_random(&random, 100) == 0)
        timeline_sink(timeline)->lose(timeline_sink(timeline), (struct loss){now_ns, now_ns + MS});
    }
    timeline_finish(timeline);
    json_decref(timeline_packet_graph(timeline, 0, NULL));
    CU_ASSERT(timeline_write_page(timeline, "random", path, NULL));
    CU_ASSERT(timeline_write_perfetto(timeline, path, NULL));
    json_auto_t *exported = json_load_file(path, 0, NULL), *summary = timeline_summary(timeline, 3);
    CU_ASSERT(exported && summary);
    size_t index;
    const json_t *heap;
    json_array_foreach(value_at(summary, "heaps"), index, heap) {
      CU_ASSERT(number_at(heap, "pauses.total_ns") <= now_ns);
    }
    FILE *text = fopen(path, "we");
    if (!text) abort();
    timeline_print_summary(summary, text);
    fclose(text);
    timeline_destroy(timeline);
  }
  g_unlink(path);
}

int main(int argc, char **argv) {
  return brg_test_main(
      argc, argv,
      (struct brg_test[]){
          BRG_TEST(test_rounds_stand_in_for_pauses_and_percentiles_are_ranks),
          BRG_TEST(test_round_reads_as_a_packet_graph),
          BRG_TEST(test_buckets_of_one_name_replay_apart),
          BRG_TEST(test_notify_pairs_with_its_unpark_in_any_order),
          BRG_TEST(test_heaps_that_share_a_helper_are_told_apart),
          BRG_TEST(test_pause_that_the_trace_joins_midway_keeps_its_length),
          BRG_TEST(test_loss_does_not_join_two_pauses_or_two_packets_into_one),
          BRG_TEST(test_background_packet_counts_only_where_it_reaches_into_a_pause),
          BRG_TEST(test_gap_names_the_thread_that_held_it_up),
          BRG_TEST(test_threads_of_one_name_are_told_apart),
          BRG_TEST(test_events_in_any_order_give_whole_reports),
          {0}});
}
