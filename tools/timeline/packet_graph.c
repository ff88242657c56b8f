#include "tools/timeline/packet_graph.h"

#include <inttypes.h>

#include "tools/common/messages.h"
#include "tools/timeline/model.h"

struct choice {
  const struct heap *heap;
  uint64_t number, begin_ns, end_ns;
};

static void consider(struct choice *best, struct choice candidate, uint64_t wanted) {
  bool longer = candidate.end_ns - candidate.begin_ns > best->end_ns - best->begin_ns;
  if (wanted ? candidate.number == wanted && !best->heap : longer) *best = candidate;
}

static struct choice choose(const struct timeline *timeline, uint64_t wanted) {
  struct choice best = {0};
  for (guint i = 0; i < timeline->heaps->len; i++) {
    const struct heap *heap = timeline->heaps->pdata[i];
    FOR_EACH (struct collection, each, heap->collections)
      if (each->ended)
        consider(&best, (struct choice){heap, each->number, each->begin_ns, each->end_ns}, wanted);
    for (guint round = 0; heap->has_rounds && round < heap->pauses->len; round++) {
      const struct pause *each = &g_array_index(heap->pauses, struct pause, round);
      if (!each->incomplete)
        consider(&best, (struct choice){heap, round + 1, each->begin_ns, each->end_ns}, wanted);
    }
  }
  return best;
}

/* Spans that lie side by side in one of a heap's arrays. */
struct spans {
  const struct span *first;
  guint count;
};

static struct spans spans_within(GArray *all, struct choice choice) {
  guint first = FIRST_FROM(all, struct span, begin_ns, choice.begin_ns), end = first;
  while (end < all->len && g_array_index(all, struct span, end).end_ns <= choice.end_ns) end++;
  if (end == first) return (struct spans){0};
  return (struct spans){&g_array_index(all, struct span, first), end - first};
}

/* The number keeps apart buckets of one name. */
static json_t *bucket_name(struct spans buckets, guint index) {
  return json_sprintf("%u %s", index + 1, buckets.first[index].name);
}

static json_t *describe_buckets(struct spans buckets) {
  json_t *described = json_array();
  for (guint i = 0; i < buckets.count; i++) {
    json_t *after = json_array();
    for (guint earlier = 0; earlier < i; earlier++)
      if (buckets.first[earlier].end_ns <= buckets.first[i].begin_ns)
        json_array_append_new(after, bucket_name(buckets, earlier));
    json_array_append_new(described, json_pack("{s:o s:o s:[]}", "name", bucket_name(buckets, i),
                                               "after", after, "packets"));
  }
  return described;
}

/* To the bucket of its name that opened last before it. */
static void add_packet(json_t *described, struct spans buckets, const struct span *packet) {
  for (guint i = buckets.count; i-- > 0;) {
    const struct span *bucket = &buckets.first[i];
    if (bucket->name != packet->detail || bucket->begin_ns > packet->begin_ns) continue;
    double work_us = (double)(span_ns(packet) - packet->value) / 1000;
    json_array_append_new(json_object_get(json_array_get(described, i), "packets"),
                          json_pack("{s:s s:f}", "name", packet->name, "us", work_us));
    return;
  }
}

static bool is_whole(const struct timeline *timeline, struct choice choice, uint64_t wanted,
                     GError **error) {
  if (!choice.heap && wanted)
    return fail_with(error, "the trace has no whole collection numbered %" PRIu64, wanted);
  if (!choice.heap) return fail_with(error, "the trace has no whole collection");
  return !timeline_lost_between(timeline, choice.begin_ns, choice.end_ns) ||
         fail_with(error, "events of collection %" PRIu64 " were lost", choice.number);
}

json_t *timeline_packet_graph(const struct timeline *timeline, uint64_t number, GError **error) {
  struct choice choice = choose(timeline, number);
  if (!is_whole(timeline, choice, number, error)) return NULL;
  struct spans buckets = spans_within(choice.heap->buckets, choice);
  struct spans packets = spans_within(choice.heap->packets, choice);
  json_t *described = describe_buckets(buckets);
  /* Backwards, since a worker runs the last that it spawned first. */
  for (guint i = packets.count; i-- > 0;) add_packet(described, buckets, &packets.first[i]);
  return json_pack("{s:o}", "buckets", described);
}
