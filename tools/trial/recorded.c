/* A graph from one collection of a trace.
 *
 * A trace tells how long each packet took, but not what spawned it, nor where it could have been
 * split. So a bucket's packets become independent, and each keeps its length and stays whole. */
#include "scheduler/support.h"
#include "tools/timeline/packet_graph.h"
#include "tools/timeline/recording.h"
#include "tools/trial/failure.h"
#include "tools/trial/scenarios.h"

static json_t *describe_buckets(const struct packet_graph *recorded) {
  json_t *buckets = json_array();
  for (guint i = 0; i < recorded->buckets->len; i++) {
    const struct graph_bucket *bucket = &g_array_index(recorded->buckets, struct graph_bucket, i);
    json_t *after = json_array();
    BRG_FOR_EACH_BIT (earlier, bucket->after) {
      json_array_append(after, json_object_get(json_array_get(buckets, earlier), "name"));
    }
    /* The number keeps apart buckets of one name. */
    json_array_append_new(
        buckets, json_pack("{s:o s:o s:[]}", "name", json_sprintf("%u %s", i + 1, bucket->name),
                           "after", after, "packets"));
  }
  return buckets;
}

json_t *graph_describe_recorded(const char *folder, uint64_t collection) {
  GError *error = NULL;
  struct timeline *timeline = timeline_create();
  if (!recording_read(folder, timeline_sink(timeline), &error)) refuse("%s", error->message);
  timeline_finish(timeline);
  struct packet_graph *recorded = packet_graph_create(timeline, collection, &error);
  if (!recorded) refuse("%s: %s", folder, error->message);

  json_t *buckets = describe_buckets(recorded);
  /* Backwards, since a worker runs the last that it spawned first. */
  for (guint i = recorded->packets->len; i-- > 0;) {
    const struct graph_packet *packet = &g_array_index(recorded->packets, struct graph_packet, i);
    json_array_append_new(
        json_object_get(json_array_get(buckets, packet->bucket), "packets"),
        json_pack("{s:s s:f}", "name", packet->kind, "us", (double)packet->work_ns / 1000));
  }
  packet_graph_destroy(recorded);
  timeline_destroy(timeline);
  return json_pack("{s:o}", "buckets", buckets);
}
