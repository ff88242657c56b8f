#include "tools/trial/draw.h"

#include "scheduler/support.h"
#include "tools/trial/machine.h"

#define ONE_OF(random, ...) \
  ((const double[]){__VA_ARGS__})[below(random, G_N_ELEMENTS(((const double[]){__VA_ARGS__})))]

static unsigned below(uint64_t *random, size_t bound) {
  return (unsigned)(next_random(random) * (double)bound);
}

struct trial draw_trial(const struct request *request, const GArray *candidates, uint64_t seed,
                        enum draw_size size) {
  uint64_t state = seed, *random = &state;
  struct trial trial = g_array_index(candidates, struct trial, below(random, candidates->len));
  struct settings drawn = trial.settings;
  bool large = size == DRAW_LARGE;
  drawn.workers =
      large ? ONE_OF(random, 1, 2, 2, 2, 3, 3, 4, 4, 8, 16) : ONE_OF(random, 2, 2, 3, 4);
  drawn.rounds = large ? 0 : 2;
  drawn.gap_us = ONE_OF(random, 0, 0, 5, 300);
  drawn.forecast = ONE_OF(random, 0, 1, 1e4, 1e4);
  drawn.spurious = ONE_OF(random, 0, 0, 0.3);
  if (trial.policy.policy) {
    drawn.guests = ONE_OF(random, 0, 0, 1, 2);
    drawn.frozen = ONE_OF(random, 0, 0, 0, 0, 0, 0, 1, 255);
  }
  if (large) {
    drawn.busy = ONE_OF(random, 0, 0, 0, 0, 0, 1, 2);
    drawn.late = ONE_OF(random, 0, 0, 0.05, 0.5);
    drawn.late_us = ONE_OF(random, 20, 200, 2000);
    drawn.preempt = ONE_OF(random, 0, 1e-4, 1e-3);
    drawn.preempt_us = ONE_OF(random, 1, 50, 300);
  } else {
    drawn.cores = 4;
  }
  for (enum setting i = 0; i < SETTING_COUNT; i++)
    if (!request_fixes(request, i)) trial.settings.values[i] = drawn.values[i];
  trial.settings.seed = seed;
  return trial;
}

struct sketch {
  uint64_t random;
  unsigned buckets;
  uint64_t after[MAX_STAGES];
};

/* A list that comes to about `budget` packets and pieces. */
static json_t *draw_packets(struct sketch *sketch, unsigned bucket, unsigned budget) {
  uint64_t *random = &sketch->random;
  json_t *list = json_array();
  while (budget > 0) {
    unsigned share = 1 + below(random, budget), own = 1 + below(random, share);
    budget -= share;
    double us =
        own > 20 ? ONE_OF(random, 0, 0, 0.2, 2) : ONE_OF(random, 0, 0.2, 1, 1, 5, 5, 20, 100);
    json_t *spec = json_pack("{s:f s:b}", "us", us, "leases", below(random, 2));
    unsigned shape = below(random, 4), target = below(random, sketch->buckets);
    if (shape == 0) {
      json_object_set_new(spec, "split_us", json_real(us + 0.1));
      json_object_set_new(spec, "us", json_real(own * (us + 0.1)));
    } else {
      json_object_set_new(spec, shape == 1 ? "chain" : "count", json_integer(own));
    }
    if ((sketch->after[target] & brg_bit(bucket)) && below(random, 2))
      json_object_set_new(spec, "into", json_sprintf("b%u", target));
    else
      target = bucket;
    json_object_set_new(spec, "spawns",
                        draw_packets(sketch, target, (share - own) / (shape == 0 ? 1 : own)));
    json_array_append_new(list, spec);
  }
  return list;
}

/* Wide, deep and skewed work, in buckets with any order, refills and concurrency. */
static struct graph *draw_graph(uint64_t seed, enum draw_size size) {
  struct sketch sketch = {.random = ~seed};
  uint64_t *random = &sketch.random;
  sketch.buckets = 1 + below(random, size == DRAW_LARGE ? 8 : 3);
  json_t *buckets = json_array();
  for (unsigned i = 0; i < sketch.buckets; i++) {
    json_t *after = json_array();
    for (unsigned j = 0; j < i; j++) {
      if (below(random, 2)) continue;
      json_array_append_new(after, json_sprintf("b%u", j));
      sketch.after[i] |= brg_bit(j) | sketch.after[j];
    }
    json_array_append_new(buckets, json_pack("{s:o s:o s:b}", "name", json_sprintf("b%u", i),
                                             "after", after, "concurrent", below(random, 4) == 0));
  }
  for (unsigned i = 0; i < sketch.buckets; i++) {
    /* A few hundred packets overflow a deque. */
    unsigned budget =
        (unsigned)(size == DRAW_LARGE        ? ONE_OF(random, 0, 1, 2, 4, 10, 10, 30, 100, 800)
                   : below(random, 200) == 0 ? 500
                                             : below(random, 6));
    json_t *bucket = json_array_get(buckets, i), *refills = json_array();
    json_object_set_new(bucket, "packets", draw_packets(&sketch, i, budget));
    while (below(random, 3) == 0)
      json_array_append_new(refills, draw_packets(&sketch, i, 1 + budget / 4));
    json_object_set_new(bucket, "refills", refills);
  }
  json_t *description = json_pack("{s:o}", "buckets", buckets);
  struct graph *graph = graph_create("drawn from the seed", description);
  json_decref(description);
  return graph;
}

struct outcome draw_graph_and_run(struct trial trial, enum draw_size size) {
  struct graph *drawn = NULL;
  if (!trial.graph) trial.graph = drawn = draw_graph(trial.settings.seed, size);
  /* Races lie where stages begin and end, so small graphs get many rounds. */
  if (!trial.settings.rounds) trial.settings.rounds = CLAMP(2000 / trial.graph->pieces, 2, 100);
  struct outcome outcome = trial_run(&trial);
  graph_destroy(drawn);
  return outcome;
}
