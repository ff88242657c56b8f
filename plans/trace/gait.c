#include "plans/trace/gait.h"

#include <string.h>

enum {
  TURN_OBJECTS = 2048,
  FAR_REFS_PER_TURN = 8, /* so few are the long edges of a tree, whose order is worth keeping */
  LEAST_DEPTH = 24,      /* objects on the stack; with fewer there are few misses to overlap */
  FEW = 4,               /* objects, which say nothing of the heap */
  CHAIN_OBJECTS = 64,    /* after so many, a chain may have become a tree */

  /* Depth first is the cheaper gait until it leaps to memory that nothing has fetched. So each
   * object that it scans earns a credit, and it goes on while it can pay for the leaps ahead. */
  LEAP_COST = 256,
  LEG_OBJECTS = 256, /* it pays for a leg of the stack at a time, which leads to about so many */
  LEAST_LEG = 8,
  FIRST_CREDIT = LEAST_LEG * LEAP_COST,
  MOST_CREDIT = 128 * LEAP_COST,
  BATCHES_BEFORE_RETRY = 32,

  OBJECTS_PER_SAMPLE = 16,
  STREAM_BYTES_PER_OBJECT = 256, /* the CPU follows a stream of this density by itself */
};

/* Among the stack's top `count` objects, each of which leads to a `run` of neighbours. */
static size_t count_leaps(const struct brg_marker *marker, size_t count, size_t run) {
  const brg_ref *objects = marker->tracer.visitor.top - count;
  size_t stride = brg_divide_up(OBJECTS_PER_SAMPLE, run), leaps = 0;
  for (size_t i = stride; i < count; i += stride)
    leaps += brg_is_far((uintptr_t)objects[i - stride], (uintptr_t)objects[i],
                        stride * run * STREAM_BYTES_PER_OBJECT);
  return leaps;
}

/* Fetches the stack's objects from the `first` to the `last` from its top. */
static void fetch(const struct brg_marker *marker, size_t first, size_t last) {
  const brg_ref *top = marker->tracer.visitor.top;
  for (last = brg_min(last, brg_marker_depth(marker)); first < last; first++)
    brg_prefetch_object(*(top - 1 - first));
}

/* Arrivals queue behind the objects that have been fetched, so that the fetching never pauses. */
static void keep_fetched_on_top(struct brg_marker *marker, size_t arrived) {
  size_t fetched = brg_min(marker->settled, BRG_LOOKAHEAD);
  brg_ref *first = marker->stack + marker->settled - fetched;
  brg_ref aside[BRG_LOOKAHEAD];
  memcpy(aside, first, fetched * sizeof(brg_ref));
  memmove(first, first + fetched, arrived * sizeof(brg_ref));
  memcpy(first + arrived, aside, fetched * sizeof(brg_ref));
  fetch(marker, fetched, BRG_LOOKAHEAD);
}

static void begin_depth_first(struct brg_marker *marker, size_t credit) {
  marker->gait = BRG_DEPTH_FIRST;
  marker->credit = credit;
  marker->run = LEG_OBJECTS / LEAST_LEG;
}

void brg_gait_begin(struct brg_marker *marker) { begin_depth_first(marker, FIRST_CREDIT); }

static void steer_batches(struct brg_marker *marker, size_t arrived) {
  size_t depth = brg_marker_depth(marker);
  if (depth > 0 && depth < LEAST_DEPTH)
    begin_depth_first(marker, 0);
  else if (++marker->batches > BATCHES_BEFORE_RETRY && arrived >= BRG_LOOKAHEAD &&
           count_leaps(marker, arrived, 1) <= 1)
    begin_depth_first(marker, MOST_CREDIT);
  else
    keep_fetched_on_top(marker, arrived);
}

void brg_steer(struct brg_marker *marker) {
  size_t depth = brg_marker_depth(marker);
  if (marker->gait == BRG_IN_BATCHES) steer_batches(marker, depth - marker->settled);
  if (marker->gait != BRG_IN_BATCHES)
    marker->gait = depth == 1 && marker->scanned < FEW ? BRG_ALONG_A_CHAIN : BRG_DEPTH_FIRST;
  marker->settled = depth;
  marker->scanned = 0;
}

/* Scans at most `fuel` objects, leaving `floor` on the stack. Returns how many. */
static size_t run_loop(struct brg_marker *marker, size_t floor, size_t fuel) {
  struct brg_tracer *tracer = &marker->tracer;
  tracer->floor = marker->stack + floor;
  tracer->fuel = fuel;
  tracer->visitor.defers_all = marker->gait == BRG_IN_BATCHES;
  marker->trace->binding->trace_loop(tracer);
  tracer->visitor.defers_all = true;
  marker->settled = brg_marker_depth(marker);
  marker->scanned += fuel - tracer->fuel;
  return fuel - tracer->fuel;
}

static size_t go_along_a_chain(struct brg_marker *marker) {
  marker->tracer.far_refs_at_once = SIZE_MAX;
  size_t scanned = run_loop(marker, 0, CHAIN_OBJECTS);
  marker->tracer.far_refs_at_once = 0;
  if (brg_marker_depth(marker) > 2) marker->gait = BRG_DEPTH_FIRST;
  return scanned;
}

/* Scans a leg of the stack's objects and their runs, unless that is too dear. */
static size_t go_depth_first(struct brg_marker *marker, size_t fuel) {
  size_t depth = brg_marker_depth(marker), leg = depth, cost = 0;
  if (depth >= LEAST_DEPTH) {
    leg = brg_min(depth, brg_max(LEG_OBJECTS / marker->run, LEAST_LEG));
    cost = count_leaps(marker, leg, marker->run) * LEAP_COST;
  }
  if (cost > marker->credit) {
    marker->gait = BRG_IN_BATCHES;
    marker->batches = 0;
    fetch(marker, 0, BRG_LOOKAHEAD);
    return 0;
  }
  if (cost) fetch(marker, 0, leg);
  size_t scanned = run_loop(marker, depth - leg, fuel);
  marker->run = brg_divide_up(scanned, leg);
  marker->credit = brg_min(marker->credit - cost + scanned, MOST_CREDIT);
  return scanned;
}

/* It stops early, so that the stack is refilled before the lookahead runs off it. */
static size_t go_in_batches(struct brg_marker *marker, size_t fuel) {
  size_t half = brg_marker_depth(marker) / 2;
  return run_loop(marker, half < LEAST_DEPTH ? 0 : brg_min(half, BRG_LOOKAHEAD), fuel);
}

static bool runs_low(const struct brg_marker *marker) {
  size_t depth = brg_marker_depth(marker);
  return marker->gait == BRG_IN_BATCHES ? depth < BRG_LOOKAHEAD + LEAST_DEPTH : depth == 0;
}

static size_t go(struct brg_marker *marker, size_t fuel) {
  if (brg_marker_depth(marker) == 0) return 0;
  switch (marker->gait) {
    case BRG_ALONG_A_CHAIN: return go_along_a_chain(marker);
    case BRG_IN_BATCHES: return go_in_batches(marker, fuel);
    default: return go_depth_first(marker, fuel);
  }
}

bool brg_wants_turn(const struct brg_marker *marker, bool more_to_come) {
  return brg_marker_queued(marker) >=
         (more_to_come && marker->gait == BRG_IN_BATCHES ? BRG_BATCH_REFS : 1);
}

void brg_take_turn(struct brg_marker *marker, bool more_to_come) {
  if (brg_marker_depth(marker) > marker->settled) brg_steer(marker);
  marker->tracer.far_refs_at_once = FAR_REFS_PER_TURN;
  /* It starts nothing with little fuel, since a leg that is cut short has been paid for in vain. */
  for (size_t work = 0; work < TURN_OBJECTS / 2 && brg_wants_turn(marker, more_to_come);) {
    size_t deferred = brg_marker_deferred(marker);
    if (deferred >= BRG_BATCH_REFS || (deferred > 0 && runs_low(marker)))
      brg_marker_catch_up(marker);
    if (!more_to_come && marker->gait == BRG_IN_BATCHES && runs_low(marker))
      brg_marker_take_back(marker);
    work += 1 + go(marker, TURN_OBJECTS - work);
  }
}
