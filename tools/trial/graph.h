/* A packet graph: the work of one round. docs/policies.md gives its JSON form. */
#pragma once

#include <brigade/scheduler.h>
#include <glib.h>
#include <jansson.h>

/* Enough digits for the longest packet, to the nanosecond. */
#define JSON_STYLE (JSON_INDENT(1) | JSON_REAL_PRECISION(12))

/* A packet's work is one piece, or many if it may be split. Whoever does the first piece then
 * queues the children. */
struct task {
  uint64_t piece_ns;
  uint32_t first_piece, pieces; /* the pieces of all tasks are numbered together */
  uint32_t first_child, children;
  uint32_t name; /* in the graph's `names` */
  uint32_t bucket, wave;
  bool leases;
};

/* The first wave starts with its bucket, and each of the others when the bucket has drained. */
struct wave {
  uint32_t root;   /* a task that only queues its children */
  uint64_t pieces; /* in this wave and the bucket's earlier ones */
};

struct stage {
  char *name;
  uint64_t after; /* all the buckets that it waits for; they come before it in the graph */
  bool concurrent;
  GArray *waves; /* of struct wave */
};

enum { MAX_STAGES = BRG_MAX_BUCKETS - 1 }; /* a last bucket releases the contexts */

struct graph {
  char *name;
  struct stage stages[MAX_STAGES];
  unsigned stage_count;
  GArray *tasks; /* of struct task */
  GPtrArray *names;
  uint32_t pieces;
  uint64_t prepare_ns, release_ns; /* of each context */
  uint64_t work_ns, pause_work_ns; /* in all buckets; in those that are not concurrent */
};

/* Exits if the description is bad. */
struct graph *graph_create(const char *name, json_t *description);
void graph_destroy(struct graph *graph);

static inline struct task *graph_task(const struct graph *graph, size_t index) {
  return &g_array_index(graph->tasks, struct task, index);
}

static inline struct wave *stage_wave(const struct stage *stage, size_t index) {
  return &g_array_index(stage->waves, struct wave, index);
}

static inline uint64_t stage_pieces(const struct stage *stage) {
  return stage_wave(stage, stage->waves->len - 1)->pieces;
}
