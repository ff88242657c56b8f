/* One collection of a timeline, as work that can be replayed. */
#pragma once

#include "tools/timeline/timeline.h"

struct graph_bucket {
  const char *name;
  uint64_t open_ns, drained_ns;
  /* A bit for each bucket that had drained when this one opened. That is all that it can have
   * waited for, and may be more. */
  uint64_t after;
};

/* A trace does not say which packet spawned which. A packet can stem only from one of its bucket
 * that began before it, and all that a thread runs between two steals came from its own deque or
 * from the bucket's queue. */
struct graph_packet {
  const char *kind;
  unsigned bucket, worker; /* both count from 0 */
  uint64_t begin_ns;
  uint64_t work_ns; /* without the time off the CPU */
  bool stolen;      /* the first packet of a steal */
};

/* Times count from the collection's beginning. Names last as long as the timeline. */
struct packet_graph {
  uint64_t number, duration_ns;
  unsigned workers;
  GArray *buckets; /* of struct graph_bucket, in order of opening */
  GArray *packets; /* of struct graph_packet, in order of beginning */
};

/* The collection of that number in the first heap that has it, or the round if a scheduler ran
 * alone; for 0, the longest. Fails if events of it are missing. */
struct packet_graph *packet_graph_create(const struct timeline *timeline, uint64_t number,
                                         GError **error);
void packet_graph_destroy(struct packet_graph *graph);
