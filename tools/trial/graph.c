#include "tools/trial/graph.h"

#include <math.h>
#include <string.h>

#include "scheduler/support.h"
#include "tools/trial/failure.h"

enum { MAX_PIECES = 4000000 };
#define MAX_US 6e7

/* What a task has yet to be given: children, and the rest of its chain. */
struct pending {
  json_t *spawns, *self;
  json_int_t links_left;
};

struct builder {
  struct graph *graph;
  GArray *pending;        /* one for each task */
  GHashTable *name_index; /* text -> index + 1 */
};

/* An object's plain values, by which its author can find it: jansson's errors do not say where. */
static char *excerpt(json_t *object) {
  json_auto_t *plain = json_object();
  const char *key;
  json_t *value;
  json_object_foreach(object, key, value) {
    if (!json_is_array(value)) json_object_set(plain, key, value);
  }
  return json_dumps(json_is_object(object) ? plain : object, JSON_ENCODE_ANY);
}

#define UNPACK(graph, what, object, ...)                                                    \
  do {                                                                                      \
    json_error_t error;                                                                     \
    if (json_unpack_ex(object, &error, JSON_STRICT, __VA_ARGS__) != 0)                      \
      refuse("%s: in %s: %s, in %.200s", (graph)->name, what, error.text, excerpt(object)); \
  } while (0)

/* Takes 4.0 and 1e6 too. Too large a number is refused when the packets are counted. */
static json_int_t to_count(const struct graph *graph, double number) {
  if (number < 1 || number != floor(number))
    refuse("%s: count and chain must be at least 1, and whole, not %g", graph->name, number);
  return (json_int_t)MIN(number, MAX_PIECES + 1);
}

static uint64_t to_ns(const struct graph *graph, const char *key, double us) {
  if (us < 0 || us > MAX_US) refuse("%s: %s is %g, not from 0 to %g", graph->name, key, us, MAX_US);
  return (uint64_t)llround(us * 1000);
}

static json_t *as_list(const struct graph *graph, const char *key, json_t *value) {
  if (value && !json_is_array(value)) refuse("%s: %s must be a list", graph->name, key);
  return value;
}

static unsigned find_stage(const struct graph *graph, const char *name) {
  unsigned index = 0;
  while (index < graph->stage_count && g_strcmp0(graph->stages[index].name, name) != 0) index++;
  return index;
}

static uint32_t intern(struct builder *builder, const char *name) {
  GPtrArray *names = builder->graph->names;
  guint number = GPOINTER_TO_UINT(g_hash_table_lookup(builder->name_index, name));
  if (number) return number - 1;
  g_ptr_array_add(names, g_strdup(name));
  g_hash_table_insert(builder->name_index, (char *)name, GUINT_TO_POINTER(names->len));
  return names->len - 1;
}

static void append(struct builder *builder, struct task task, struct pending pending) {
  struct graph *graph = builder->graph;
  if (task.pieces > MAX_PIECES - graph->pieces)
    refuse("%s: it has more than %d packets and pieces", graph->name, MAX_PIECES);
  task.first_piece = graph->pieces;
  graph->pieces += task.pieces;
  const struct stage *stage = &graph->stages[task.bucket];
  BRG_CHECK("graph.bucket-declared", stage->waves);
  stage_wave(stage, task.wave)->pieces += task.pieces;
  graph->work_ns += task.pieces * task.piece_ns;
  if (!stage->concurrent) graph->pause_work_ns += task.pieces * task.piece_ns;
  g_array_append_val(graph->tasks, task);
  g_array_append_val(builder->pending, pending);
}

/* Appends the packets that `spec` describes; or, with `links`, the next link of its chain. */
static void add_packets(struct builder *builder, struct task parent, json_t *spec,
                        json_int_t links) {
  const struct graph *graph = builder->graph;
  const char *name = "packet", *into = NULL;
  double us = 0, split_us = 0, copies = 1, in_a_row = 1;
  int leases = false;
  json_t *spawns = NULL;
  UNPACK(graph, "a packet", spec, "{s?s s?F s?F s?F s?F s?b s?s s?o}", "name", &name, "us", &us,
         "split_us", &split_us, "count", &copies, "chain", &in_a_row, "leases", &leases, "into",
         &into, "spawns", &spawns);
  json_int_t count = to_count(graph, copies), chain = to_count(graph, in_a_row);

  uint64_t work_ns = to_ns(graph, "us", us), split_ns = to_ns(graph, "split_us", split_us);
  uint64_t pieces = split_ns ? CLAMP(work_ns / split_ns, 1, MAX_PIECES + 1) : 1;
  struct task task = {.piece_ns = work_ns / pieces,
                      .pieces = (uint32_t)pieces,
                      .name = intern(builder, name),
                      .bucket = parent.bucket,
                      .wave = parent.wave,
                      .leases = leases};
  if (into && !links) {
    task.bucket = find_stage(graph, into);
    task.wave = 0;
    if (task.bucket == graph->stage_count ||
        !(graph->stages[task.bucket].after & brg_bit(parent.bucket)))
      refuse("%s: into: '%s' is no bucket that waits for '%s'", graph->name, into,
             graph->stages[parent.bucket].name);
  }
  struct pending pending = {as_list(graph, "spawns", spawns), spec, (links ? links : chain) - 1};
  for (json_int_t i = 0; i < (links ? 1 : count); i++) append(builder, task, pending);
}

static void add_wave(struct builder *builder, unsigned bucket, json_t *packets) {
  struct graph *graph = builder->graph;
  GArray *waves = graph->stages[bucket].waves;
  struct task root = {.pieces = 1,
                      .name = intern(builder, waves->len ? "refill" : "start"),
                      .bucket = bucket,
                      .wave = waves->len};
  g_array_append_vals(waves, &(struct wave){graph->tasks->len}, 1);
  append(builder, root, (struct pending){as_list(graph, "packets, and each refill,", packets)});
}

static void add_stage(struct builder *builder, json_t *spec) {
  struct graph *graph = builder->graph;
  const char *name;
  json_t *after = NULL, *packets = NULL, *refills = NULL, *item;
  int concurrent = false;
  UNPACK(graph, "a bucket", spec, "{s:s s?o s?b s?o s?o}", "name", &name, "after", &after,
         "concurrent", &concurrent, "packets", &packets, "refills", &refills);
  unsigned index = graph->stage_count;
  if (find_stage(graph, name) < index) refuse("%s: two buckets are called '%s'", graph->name, name);
  struct stage stage = {g_strdup(name), .concurrent = concurrent,
                        .waves = g_array_new(false, false, sizeof(struct wave))};
  if (!as_list(graph, "after", after) && index > 0)
    stage.after = brg_bit(index - 1) | graph->stages[index - 1].after;
  size_t i;
  json_array_foreach(after, i, item) {
    unsigned earlier = find_stage(graph, json_string_value(item));
    if (earlier == index)
      refuse("%s: bucket '%s' can come only after the names of buckets above it", graph->name,
             name);
    stage.after |= brg_bit(earlier) | graph->stages[earlier].after;
  }
  graph->stages[graph->stage_count++] = stage;
  add_wave(builder, index, packets);
  as_list(graph, "refills", refills);
  json_array_foreach(refills, i, item) add_wave(builder, index, item);
}

/* Breadth first, so that each task's children lie side by side and a long chain needs no stack. */
static void add_descendants(struct builder *builder) {
  struct graph *graph = builder->graph;
  for (guint index = 0; index < graph->tasks->len; index++) {
    struct pending pending = g_array_index(builder->pending, struct pending, index);
    struct task parent = *graph_task(graph, index);
    guint first_child = graph->tasks->len;
    size_t i;
    json_t *spec;
    json_array_foreach(pending.spawns, i, spec) add_packets(builder, parent, spec, 0);
    if (pending.links_left > 0) add_packets(builder, parent, pending.self, pending.links_left);
    graph_task(graph, index)->first_child = first_child;
    graph_task(graph, index)->children = graph->tasks->len - first_child;
  }
}

struct graph *graph_create(const char *name, json_t *description) {
  struct graph *graph = g_new0(struct graph, 1);
  graph->name = g_utf8_make_valid(name, -1);
  graph->tasks = g_array_new(false, false, sizeof(struct task));
  graph->names = g_ptr_array_new_with_free_func(g_free);
  json_t *buckets, *spec;
  double prepare_us = 0, release_us = 0;
  UNPACK(graph, "the graph", description, "{s:o s?F s?F}", "buckets", &buckets, "prepare_us",
         &prepare_us, "release_us", &release_us);
  if (json_array_size(buckets) == 0 || json_array_size(buckets) > MAX_STAGES)
    refuse("%s: buckets must be a list of 1 to %d", graph->name, MAX_STAGES);
  graph->prepare_ns = to_ns(graph, "prepare_us", prepare_us);
  graph->release_ns = to_ns(graph, "release_us", release_us);

  g_autoptr(GArray) pending = g_array_new(false, false, sizeof(struct pending));
  g_autoptr(GHashTable) name_index = g_hash_table_new(g_str_hash, g_str_equal);
  struct builder builder = {graph, pending, name_index};
  size_t i;
  json_array_foreach(buckets, i, spec) add_stage(&builder, spec);
  add_descendants(&builder);
  for (struct stage *stage = graph->stages; stage < graph->stages + graph->stage_count; stage++)
    for (i = 1; i < stage->waves->len; i++)
      stage_wave(stage, i)->pieces += stage_wave(stage, i - 1)->pieces;
  return graph;
}

void graph_destroy(struct graph *graph) {
  if (!graph) return;
  for (unsigned i = 0; i < graph->stage_count; i++) {
    g_free(graph->stages[i].name);
    g_array_unref(graph->stages[i].waves);
  }
  g_array_unref(graph->tasks);
  g_ptr_array_unref(graph->names);
  g_free(graph->name);
  g_free(graph);
}
