#include "tools/timeline/packet_graph.h"

#include <inttypes.h>

#include "tools/timeline/failure.h"
#include "tools/timeline/model.h"

enum { MAX_BUCKETS = 64 };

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

static guint find_bucket(const struct packet_graph *graph, const char *name) {
  guint index = 0;
  while (index < graph->buckets->len &&
         g_array_index(graph->buckets, struct graph_bucket, index).name != name)
    index++;
  return index;
}

static void add_buckets(struct packet_graph *graph, struct choice from) {
  GArray *spans = from.heap->buckets;
  for (guint i = FIRST_FROM(spans, struct span, begin_ns, from.begin_ns);
       i < spans->len && graph->buckets->len < MAX_BUCKETS; i++) {
    const struct span *span = &g_array_index(spans, struct span, i);
    if (span->end_ns > from.end_ns || find_bucket(graph, span->name) < graph->buckets->len) break;
    struct graph_bucket bucket = {span->name, span->begin_ns - from.begin_ns,
                                  span->end_ns - from.begin_ns};
    for (guint j = 0; j < graph->buckets->len; j++)
      if (g_array_index(graph->buckets, struct graph_bucket, j).drained_ns <= bucket.open_ns)
        bucket.after |= UINT64_C(1) << j;
    g_array_append_val(graph->buckets, bucket);
  }
}

static void add_packets(struct packet_graph *graph, struct choice from) {
  const struct heap *heap = from.heap;
  unsigned *worker_numbers = g_new0(unsigned, heap->lanes->len); /* from 1 */
  bool *has_stolen = g_new0(bool, heap->lanes->len);
  guint next_other = 0;
  for (guint i = FIRST_FROM(heap->packets, struct span, begin_ns, from.begin_ns);
       i < heap->packets->len; i++) {
    const struct span *span = &g_array_index(heap->packets, struct span, i);
    if (span->end_ns > from.end_ns) break;
    /* Marks are in order, and other spans are added no earlier than they begin. */
    for (; next_other < heap->others->len; next_other++) {
      const struct span *other = &g_array_index(heap->others, struct span, next_other);
      if (other->begin_ns > span->begin_ns) break;
      if (other->kind == SPAN_mark && !other->detail && other->begin_ns >= from.begin_ns)
        has_stolen[other->lane] = true;
    }
    if (!worker_numbers[span->lane]) worker_numbers[span->lane] = ++graph->workers;
    struct graph_packet packet = {span->name,
                                  find_bucket(graph, span->detail),
                                  worker_numbers[span->lane] - 1,
                                  span->begin_ns - from.begin_ns,
                                  span_ns(span) - span->value,
                                  has_stolen[span->lane]};
    has_stolen[span->lane] = false;
    if (packet.bucket < graph->buckets->len) g_array_append_val(graph->packets, packet);
  }
  g_free(has_stolen);
  g_free(worker_numbers);
}

struct packet_graph *packet_graph_create(const struct timeline *timeline, uint64_t number,
                                         GError **error) {
  struct choice from = choose(timeline, number);
  if (!from.heap) {
    g_autofree char *which = number ? g_strdup_printf(" numbered %" PRIu64, number) : g_strdup("");
    (void)timeline_fail(error, "the trace has no whole collection%s", which);
    return NULL;
  }
  if (timeline_lost_between(timeline, from.begin_ns, from.end_ns)) {
    (void)timeline_fail(error, "events of collection %" PRIu64 " were lost", from.number);
    return NULL;
  }
  struct packet_graph *graph = g_new(struct packet_graph, 1);
  *graph = (struct packet_graph){from.number, from.end_ns - from.begin_ns, 0,
                                 g_array_new(false, false, sizeof(struct graph_bucket)),
                                 g_array_new(false, false, sizeof(struct graph_packet))};
  add_buckets(graph, from);
  add_packets(graph, from);
  return graph;
}

void packet_graph_destroy(struct packet_graph *graph) {
  if (!graph) return;
  g_array_unref(graph->buckets);
  g_array_unref(graph->packets);
  g_free(graph);
}
