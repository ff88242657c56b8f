#include "tools/trial/scenarios.h"

#include "scheduler/names.h"
#include "tools/common/files.h"
#include "tools/timeline/packet_graph.h"
#include "tools/timeline/recording.h"
#include "tools/trial/failure.h"

#define JSON(...) #__VA_ARGS__

/* clang-format off */
/* The stages of a collection around its trace. */
#define COLLECTION(...) JSON({"prepare_us": 0.5, "release_us": 0.5, "buckets": [                   \
    {"name": "prepare", "packets": [{"name": "prepare", "us": 0.5}]},                              \
    {"name": "trace",) #__VA_ARGS__ JSON(},                                                        \
    {"name": "release", "packets": [{"name": "release", "us": 0.5}]}]})

const struct scenario scenarios[] = {
    {"tiny", TIMED_SCENARIOS, "5 us in all", COLLECTION(
        "packets": [{"name": "roots", "count": 3, "us": 1, "leases": true}])},
    {"small", TIMED_SCENARIOS, "200 us, in 20 packets", COLLECTION(
        "packets": [{"name": "roots", "count": 4, "us": 10, "leases": true,
                     "spawns": [{"name": "scan", "count": 4, "us": 10, "leases": true}]}])},
    {"tree", TIMED_SCENARIOS, "3 ms, in a tree of 5 us packets", COLLECTION(
        "packets": [{"name": "roots", "count": 8, "us": 5, "leases": true,
                     "spawns": [{"name": "scan", "count": 8, "us": 5, "leases": true,
                     "spawns": [{"name": "scan", "count": 8, "us": 5, "leases": true}]}]}])},
    {"wide", TIMED_SCENARIOS, "100 ms, in 5,000 packets", COLLECTION(
        "packets": [{"name": "roots", "count": 100, "us": 20, "leases": true,
                     "spawns": [{"name": "scan", "count": 49, "us": 20, "leases": true}]}])},
    {"array", TIMED_SCENARIOS, "10 ms, in one packet that can split", COLLECTION(
        "packets": [{"name": "array", "us": 10000, "split_us": 4, "leases": true}])},
    {"deep", TIMED_SCENARIOS, "2 ms: a chain, with a leaf at each link", COLLECTION(
        "packets": [{"name": "link", "chain": 200, "us": 5, "leases": true,
                     "spawns": [{"name": "leaf", "us": 5, "leases": true}]}])},
    {"skewed", TIMED_SCENARIOS, "10 ms: a few long packets among many short ones", COLLECTION(
        "packets": [{"name": "long", "count": 4, "us": 1000, "leases": true},
                    {"name": "short", "count": 1000, "us": 2, "leases": true},
                    {"name": "medium", "count": 40, "us": 100, "leases": true}])},
    {"fixpoint", TIMED_SCENARIOS, "5 ms, in waves with a serial step before each", COLLECTION(
        "packets": [{"name": "scan", "count": 200, "us": 10, "leases": true}],
        "refills": [[{"name": "weak", "us": 50, "spawns": [{"name": "scan", "count": 150, "us": 10}]}],
                    [{"name": "weak", "us": 200, "spawns": [{"name": "scan", "count": 100, "us": 10}]}],
                    [{"name": "weak", "us": 50, "spawns": [{"name": "scan", "count": 20, "us": 10}]}]])},
    {"concurrent", TIMED_SCENARIOS, "4 ms of concurrent work, between two pauses", JSON(
        {"buckets": [
          {"name": "snapshot", "packets": [{"name": "roots", "count": 4, "us": 5}]},
          {"name": "mark", "concurrent": true,
           "packets": [{"name": "mark", "count": 4, "us": 1000, "split_us": 5, "leases": true}]},
          {"name": "finish", "packets": [{"name": "roots", "count": 4, "us": 5}]}]})},

    {"fork", EXHAUSTIBLE_SCENARIOS, "For --exhaustive: two packets that lease", JSON(
        {"buckets": [{"name": "a", "packets": [{"count": 2, "us": 500, "leases": true}]}]})},
    {"join", EXHAUSTIBLE_SCENARIOS, "For --exhaustive: two buckets, and one after both", JSON(
        {"buckets": [{"name": "a", "packets": [{"into": "c", "us": 500}]},
                     {"name": "b", "after": [], "packets": [{"us": 500, "leases": true}]},
                     {"name": "c", "after": ["a", "b"],
                      "refills": [[{"us": 500, "leases": true}]]}]})},
    {"handover", EXHAUSTIBLE_SCENARIOS, "For --exhaustive: a concurrent packet that splits", JSON(
        {"buckets": [{"name": "a", "concurrent": true,
                      "packets": [{"us": 1500, "split_us": 500, "leases": true}]}]})},
    {0},
};
/* clang-format on */

static const struct scenario *find_scenario(const char *name) {
  for (const struct scenario *scenario = scenarios; scenario->name; scenario++)
    if (brg_same_name(name, scenario->name)) return scenario;
  return NULL;
}

bool is_recording(const char *source) {
  return !find_scenario(source) && g_file_test(source, G_FILE_TEST_IS_DIR);
}

static json_t *describe_recorded(const char *folder, uint64_t collection) {
  GError *error = NULL;
  struct timeline *timeline = timeline_create();
  if (!recording_read(folder, timeline_sink(timeline), &error)) refuse("%s", error->message);
  timeline_finish(timeline);
  json_t *description = timeline_packet_graph(timeline, collection, &error);
  if (!description) refuse("%s: %s", folder, error->message);
  timeline_destroy(timeline);
  return description;
}

json_t *graph_describe(const char *source, uint64_t collection) {
  const struct scenario *scenario = find_scenario(source);
  if (scenario) return json_loads(scenario->json, 0, NULL);
  if (is_recording(source)) return describe_recorded(source, collection);
  GError *error = NULL;
  json_t *description = read_json(source, "JSON", JSON_REJECT_DUPLICATES, &error);
  if (description) return description;
  refuse("%s%s", error->message,
         error->domain == G_FILE_ERROR ? "; --list shows the scenarios" : "");
}
