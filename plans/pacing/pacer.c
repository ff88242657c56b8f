#include "plans/pacing/pacer.h"

#include "scheduler/support.h"

enum {
  EMPTY_HEAP_ROOM_BYTES = 1024 << 10,
  SMALL_HEAP_ROOM_BYTES = 3840 << 10,
  ROOM_PER_MUTATOR_BYTES = 256 << 10,
  OUTSIDE_BYTES_PER_LIVE =
      3, /* roots are read in a stream, so a byte costs less than an object's */
  MAX_NURSERY_SETBACK = 32,
  /* Only a full collection sees old objects die, so one is due after this many heaps' worth of
   * allocation, if the heap could shrink. */
  HEAPS_PER_CYCLE = 16,
};

/* A nursery collection must win clearly: it also costs barriers, and leaves the heap ragged. */
#define NURSERY_MARGIN 1.5

static uint64_t scale(uint64_t bytes, double factor) {
  double scaled = (double)bytes * factor;
  return scaled < 0x1p63 ? (uint64_t)scaled : UINT64_C(1) << 63;
}

/* A collection has a fixed cost, so a small heap gets more than its share. */
static uint64_t least_room(uint64_t live_bytes, unsigned mutators) {
  return brg_min(EMPTY_HEAP_ROOM_BYTES + live_bytes, SMALL_HEAP_ROOM_BYTES) +
         (uint64_t)mutators * ROOM_PER_MUTATOR_BYTES;
}

static uint64_t least_target(const struct brg_pacer_config *config, unsigned mutators) {
  return brg_max(scale(config->min_bytes, 1 - config->copy_reserve), least_room(0, mutators));
}

static uint64_t overhead_of(const struct brg_pacer_config *config, uint64_t bytes) {
  return scale(bytes, (double)config->overhead_percent / 100);
}

/* The soft limit gives way to live data, so that collections never run back to back. */
static uint64_t soft_room(const struct brg_pacer_config *config, uint64_t live_bytes) {
  if (!config->soft_max_bytes) return UINT64_MAX;
  uint64_t usable = scale(config->soft_max_bytes, 1 - config->copy_reserve);
  return brg_max(brg_saturating_sub(usable, live_bytes),
                 live_bytes / 8 + SMALL_HEAP_ROOM_BYTES / 4);
}

static uint64_t target_for(const struct brg_pacer *pacer, uint64_t live_bytes,
                           const struct brg_outcome *outcome) {
  const struct brg_pacer_config *config = &pacer->config;
  unsigned mutators = outcome->mutators;
  uint64_t earning = brg_saturating_sub(live_bytes, outcome->discounted_bytes) +
                     outcome->outside_bytes / OUTSIDE_BYTES_PER_LIVE;
  uint64_t room = brg_max(overhead_of(config, earning), least_room(live_bytes, mutators));
  uint64_t least =
      brg_max(least_target(config, mutators), scale(pacer->target_bytes, config->retained));
  room = brg_max(room, brg_saturating_sub(least, live_bytes));
  /* Once live data is eating into the copy reserve, collections copy what fits. */
  uint64_t allowed =
      brg_max(brg_saturating_sub(scale(config->max_bytes, 1 - config->copy_reserve), live_bytes),
              brg_saturating_sub(config->max_bytes, live_bytes) / 4);
  return live_bytes + brg_min(brg_min(room, soft_room(config, live_bytes)),
                              scale(allowed, 1 - config->free_reserve));
}

void brg_pacer_init(struct brg_pacer *pacer, struct brg_pacer_config config) {
  uint64_t target =
      target_for(&(struct brg_pacer){.config = config}, 0, &(struct brg_outcome){.mutators = 1});
  *pacer = (struct brg_pacer){.config = config,
                              .budget = target,
                              .next_is_full = true,
                              .runway = target / 3,
                              .target_bytes = target};
}

void brg_pacer_rebound(struct brg_pacer *pacer, uint64_t min_bytes, uint64_t max_bytes) {
  pacer->config.min_bytes = min_bytes;
  pacer->config.max_bytes = max_bytes;
  pacer->target_bytes = target_for(pacer, pacer->live_bytes, &(struct brg_outcome){.mutators = 1});
  pacer->budget = pacer->cycle_room = pacer->target_bytes - pacer->live_bytes;
}

static void raise_by(uint64_t *counter, uint64_t amount) {
  *counter = brg_saturating_add(*counter, amount);
}

static void count(struct brg_slice *slice, uint64_t bytes, bool suspended) {
  raise_by(&slice->allocated, bytes);
  if (suspended) raise_by(&slice->suspended, bytes);
}

void brg_pacer_allocate(struct brg_pacer *pacer, uint64_t bytes, bool suspended) {
  count(&pacer->slice, bytes, suspended);
  raise_by(&pacer->slice.on_heap, bytes);
}

void brg_pacer_allocate_external(struct brg_pacer *pacer, uint64_t bytes, bool suspended) {
  count(&pacer->slice, bytes, suspended);
  raise_by(&pacer->external, bytes);
}

/* Off-heap memory is freed some time after the collection that found its owner dead. So whatever is
 * freed is put down to the last collection. */
void brg_pacer_free_external(struct brg_pacer *pacer, uint64_t bytes) {
  pacer->external = brg_saturating_sub(pacer->external, bytes);
  pacer->external_old = brg_saturating_sub(pacer->external_old, bytes);
  pacer->external_lasting = brg_min(pacer->external_lasting, pacer->external_old);
}

void brg_pacer_refund(struct brg_pacer *pacer, uint64_t bytes) { raise_by(&pacer->budget, bytes); }

void brg_pacer_resume(struct brg_pacer *pacer, uint64_t bytes) {
  raise_by(&pacer->slice.resumed, bytes);
}

uint64_t brg_pacer_owed(const struct brg_pacer *pacer) {
  return brg_saturating_add(pacer->slice.allocated - pacer->slice.suspended, pacer->slice.resumed);
}

static uint64_t presumed_live(const struct brg_pacer *pacer) {
  return brg_saturating_sub(pacer->slice.suspended, pacer->slice.resumed);
}

static uint64_t soft_headroom(const struct brg_pacer *pacer) {
  return brg_saturating_sub(soft_room(&pacer->config, pacer->live_bytes), pacer->slice.on_heap);
}

uint64_t brg_pacer_headroom(const struct brg_pacer *pacer, bool suspended) {
  uint64_t earned = overhead_of(&pacer->config,
                                brg_saturating_add(presumed_live(pacer), pacer->external_lasting));
  uint64_t left =
      brg_saturating_sub(brg_saturating_add(pacer->budget, earned), brg_pacer_owed(pacer));
  /* Or a program that allocates only in ramp-ups would never pay for its ramp-downs. */
  bool exempt = suspended && (!pacer->slice.resumed || left > pacer->runway);
  return brg_min(soft_headroom(pacer), exempt ? UINT64_MAX : left);
}

static void set_nursery_back(struct brg_pacer *pacer) {
  pacer->nursery_setback = (unsigned)brg_min(4 * pacer->nursery_setback + 3, MAX_NURSERY_SETBACK);
  pacer->fulls_before_nursery = pacer->nursery_setback;
}

void brg_pacer_ran_out(struct brg_pacer *pacer) {
  if (pacer->slice.on_heap >= pacer->budget / 2) return;
  pacer->next_is_full = true;
  /* So short a cycle says little about survival. If a nursery led to it, that was a dear mistake.
   */
  if (pacer->cycle_nurseries == 1) pacer->nursery_setback = MAX_NURSERY_SETBACK;
  pacer->fulls_before_nursery = pacer->cycle_nurseries == 1
                                    ? MAX_NURSERY_SETBACK
                                    : (unsigned)brg_max(pacer->fulls_before_nursery, 1);
}

bool brg_pacer_wants_full(const struct brg_pacer *pacer) {
  uint64_t external_room = pacer->cycle_room + overhead_of(&pacer->config, pacer->external_lasting);
  /* After a large ramp-up most of the heap is young, so a full trace costs little more. */
  return pacer->next_is_full || presumed_live(pacer) > pacer->live_bytes ||
         pacer->external_old - pacer->external_lasting > external_room / 2;
}

uint64_t brg_pacer_expected_cost(const struct brg_pacer *pacer, bool full) {
  /* Before any collection, assume that all is live. */
  uint64_t young = pacer->cycle_bytes ? brg_min(pacer->nursery_cost, pacer->slice.on_heap / 8) +
                                            presumed_live(pacer) / 16
                                      : pacer->slice.on_heap / 16;
  return full ? pacer->live_cost + young : young + pacer->remembered_cost;
}

bool brg_pacer_marking_lags(const struct brg_pacer *pacer, bool suspended, uint64_t owed_before,
                            uint64_t done, uint64_t expected) {
  if (soft_headroom(pacer) == 0) return true;
  if (suspended && !pacer->slice.resumed) return false;
  /* Helpers get a head start; and marking that outlasts its forecast still has a little to go. */
  double share = done < expected - expected / 8 ? (double)done / (double)expected : 0.875;
  return brg_saturating_sub(brg_pacer_owed(pacer), owed_before) >=
         scale(pacer->runway, 0.0625 + share);
}

bool brg_pacer_is_overdrawn(const struct brg_pacer *pacer) {
  uint64_t spent = pacer->slice.allocated - pacer->slice.suspended;
  return brg_pacer_headroom(pacer, false) == 0 &&
         spent / 2 > brg_max(pacer->budget, pacer->cycle_room);
}

/* Whether a nursery collection like the last would lower the cycle's cost per byte allocated. */
static bool nursery_pays(const struct brg_pacer *pacer, uint64_t promoted_bytes) {
  double room_after = (double)brg_saturating_sub(pacer->budget, promoted_bytes);
  double cost = NURSERY_MARGIN * (double)(pacer->nursery_cost + pacer->remembered_cost);
  return cost * (double)(pacer->cycle_bytes + pacer->budget) <
         (double)pacer->cycle_cost * room_after;
}

static bool choose_full(struct brg_pacer *pacer, const struct brg_outcome *outcome) {
  if (!pacer->config.has_nursery) return true;
  if (outcome->full) {
    if (pacer->fulls_before_nursery == 0) return !nursery_pays(pacer, outcome->promoted_bytes);
    pacer->fulls_before_nursery--;
    return true;
  }
  bool could_shrink = pacer->target_bytes > least_target(&pacer->config, outcome->mutators);
  if (could_shrink && pacer->cycle_bytes / HEAPS_PER_CYCLE > pacer->target_bytes) return true;
  return !nursery_pays(pacer, outcome->promoted_bytes);
}

/* A full trace foresees a nursery's survivors, but not its dirty cards or what dead old objects
 * keep alive. So when a cycle's first nursery collection was a loss, the next try waits ever
 * longer. */
static void judge_first_nursery(struct brg_pacer *pacer, uint64_t cost) {
  bool loss = NURSERY_MARGIN * (double)cost * (double)pacer->cycle_room >
              (double)pacer->cycle_cost * (double)pacer->budget;
  if (loss) set_nursery_back(pacer);
}

static void begin_cycle(struct brg_pacer *pacer, const struct brg_outcome *outcome) {
  uint64_t floating_bytes = brg_saturating_sub(outcome->floating_bytes, presumed_live(pacer));
  uint64_t seen_bytes = brg_saturating_sub(outcome->live_bytes, floating_bytes);
  pacer->target_bytes = target_for(pacer, seen_bytes, outcome);
  /* A tiny heap keeps some slack, for large objects. Falling in steps rides out a live size that
   * swings. */
  uint64_t needed = scale(brg_max(pacer->target_bytes, SMALL_HEAP_ROOM_BYTES),
                          1.125 / (1 - pacer->config.copy_reserve));
  pacer->keep_bytes =
      brg_max(brg_max(needed, pacer->config.min_bytes), scale(pacer->keep_bytes, 0.4));
  pacer->cycle_room = pacer->target_bytes - seen_bytes;
  pacer->cycle_cost = outcome->live_cost + 1;
  pacer->cycle_bytes = 1;
  if (pacer->cycle_nurseries > 0 && !pacer->fulls_before_nursery) pacer->nursery_setback = 0;
  /* Survivors have to hang from something, so where no cards have been counted, assume some. */
  if (pacer->cycle_nurseries == 0) pacer->remembered_cost = outcome->promoted_cost / 2;
  pacer->cycle_nurseries = 0;
  pacer->external_lasting = pacer->external;
  uint64_t runway =
      floating_bytes ? brg_max(2 * floating_bytes, pacer->cycle_room / 8) : UINT64_MAX;
  pacer->runway = brg_min(runway, pacer->cycle_room / 3);
}

/* Bytes that were presumed live, and have survived, move the target as a full collection would. */
static void honour_ramp_ups(struct brg_pacer *pacer, const struct brg_outcome *outcome) {
  uint64_t lasting = brg_min(presumed_live(pacer), outcome->promoted_bytes);
  if (!lasting) return;
  uint64_t live_bytes = pacer->target_bytes - pacer->cycle_room + lasting;
  pacer->target_bytes = target_for(pacer, live_bytes, outcome);
  pacer->cycle_room = pacer->target_bytes - live_bytes;
}

void brg_pacer_collected(struct brg_pacer *pacer, const struct brg_outcome *outcome) {
  pacer->live_bytes = outcome->live_bytes;
  pacer->live_cost = outcome->live_cost;
  pacer->nursery_cost = outcome->promoted_cost;
  pacer->external_old = pacer->external;
  if (outcome->full)
    begin_cycle(pacer, outcome);
  else
    honour_ramp_ups(pacer, outcome);
  pacer->budget = brg_saturating_sub(pacer->target_bytes, outcome->live_bytes);
  if (!outcome->full) {
    uint64_t cost = outcome->promoted_cost + outcome->remembered_cost;
    if (pacer->cycle_nurseries++ == 0) judge_first_nursery(pacer, cost);
    pacer->remembered_cost = outcome->remembered_cost;
    pacer->cycle_cost += cost;
    raise_by(&pacer->cycle_bytes, pacer->slice.allocated);
  }
  pacer->slice = (struct brg_slice){0};
  pacer->next_is_full = choose_full(pacer, outcome);
  if (pacer->config.has_nursery && pacer->config.fixed_nurseries)
    pacer->next_is_full = pacer->cycle_nurseries >= pacer->config.fixed_nurseries;
}
