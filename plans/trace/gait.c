#include "plans/trace/gait.h"

#include <stdlib.h>

enum {
  TURN_OBJECTS = 2048,
  NEAR_BYTES = 16384,
  LEAST_BATCH = 24,        /* objects on the stack; with fewer there are few misses to overlap */
  FEW = 4,                 /* objects or references, which say nothing of the heap */
  OBJECTS_PER_FAR_REF = 8, /* a heap with fewer is scattered */
  CHAIN_OBJECTS = 64,      /* after so many, a chain may have become a tree */
  MAX_RUN_LINES = 48,
  LINES_AHEAD = 512,
};

static enum brg_gait next_gait(const struct brg_marker *marker, bool clustered) {
  size_t depth = brg_marker_depth(marker);
  bool scattered = marker->gait == BRG_IN_BATCHES ||
                   marker->far_refs > brg_max(marker->scanned / OBJECTS_PER_FAR_REF, FEW);
  if (clustered) return BRG_DEPTH_FIRST;
  if (depth == 1 && marker->scanned < FEW) return BRG_ALONG_A_CHAIN;
  return scattered && (depth == 0 || depth >= LEAST_BATCH) ? BRG_IN_BATCHES : BRG_DEPTH_FIRST;
}

static void learn_runs(struct brg_tracer *tracer) {
  if (!tracer->runs) return;
  tracer->run_step = tracer->drift < 0 ? -BRG_CACHE_LINE : BRG_CACHE_LINE;
  size_t lines =
      brg_min((size_t)(labs(tracer->drift) / tracer->runs) / BRG_CACHE_LINE, MAX_RUN_LINES);
  tracer->run_lines = (intptr_t)lines;
  tracer->lookahead = (intptr_t)brg_min(LINES_AHEAD / (lines + 1), BRG_MAX_LOOKAHEAD);
  tracer->drift = tracer->runs = 0;
}

/* The loop fetches far down the stack, so those at the top need a start. */
static void fetch_first(struct brg_marker *marker) {
  struct brg_tracer *tracer = &marker->tracer;
  const brg_ref *top = tracer->visitor.top;
  intptr_t depth = (intptr_t)brg_marker_depth(marker);
  if (marker->gait == BRG_IN_BATCHES)
    for (intptr_t i = 1; i <= depth && i <= BRG_MAX_LOOKAHEAD; i++) brg_prefetch_object(top[-i]);
  else
    for (intptr_t i = 1; i <= depth && i <= tracer->lookahead; i++)
      brg_prefetch_run(tracer, top[-i]);
}

static void mark_batch_and_steer(struct brg_marker *marker) {
  bool clustered = brg_marker_catch_up(marker);
  bool streams = clustered && marker->gait != BRG_IN_BATCHES; /* which the CPU fetches by itself */
  marker->gait = next_gait(marker, clustered);
  marker->scanned = marker->far_refs = 0;
  if (streams)
    marker->tracer.visitor.cold = marker->tracer.bottom;
  else if (marker->gait != BRG_ALONG_A_CHAIN)
    fetch_first(marker);
}

/* Returns how many objects it has scanned. */
static size_t run_loop(struct brg_marker *marker, size_t fuel) {
  struct brg_tracer *tracer = &marker->tracer;
  bool chain = marker->gait == BRG_ALONG_A_CHAIN;
  if (chain) fuel = brg_min(fuel, CHAIN_OBJECTS);
  tracer->fuel = (intptr_t)fuel;
  tracer->visitor.defers_all = marker->gait == BRG_IN_BATCHES;
  tracer->visitor.near_bytes = chain ? UINTPTR_MAX / 2 : NEAR_BYTES;
  size_t deferred = brg_marker_deferred(marker);
  marker->trace->binding->trace_loop(tracer);
  /* If the batch has shrunk, it overflowed. */
  marker->far_refs += brg_marker_deferred(marker) >= deferred
                          ? brg_marker_deferred(marker) - deferred
                          : BRG_MAX_DEFERRED;
  tracer->visitor.defers_all = true;
  if (chain && brg_marker_depth(marker) > 2) marker->gait = BRG_DEPTH_FIRST;
  if (chain) tracer->drift = tracer->runs = 0;
  return fuel - (size_t)tracer->fuel;
}

void brg_take_turn(struct brg_marker *marker) {
  for (size_t fuel = TURN_OBJECTS; fuel > 0 && brg_marker_queued(marker) > 0;) {
    if (brg_marker_depth(marker) == 0 || brg_marker_deferred(marker) >= BRG_BATCH_REFS)
      mark_batch_and_steer(marker);
    size_t scanned = run_loop(marker, fuel);
    learn_runs(&marker->tracer);
    marker->scanned += scanned;
    fuel -= brg_min(fuel, scanned + 1);
  }
}
