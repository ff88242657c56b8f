#include "plans/pacing/pacer.h"

#include "scheduler/support.h"

enum {
  MIN_ROOM_BYTES = 4 << 20,
  ROOM_PER_MUTATOR_BYTES = 512 << 10,
  MAX_NURSERY_SETBACK = 32,
  /* Only a full collection sees old objects die, so one is due after this many heaps' worth of
   * allocation, if the heap could shrink. */
  HEAPS_PER_CYCLE = 16,
};

/* A nursery collection must win clearly: it also costs barriers, and leaves the heap more ragged.
 */
#define NURSERY_MARGIN 1.5

static uint64_t scale(uint64_t bytes, double factor) {
  double scaled = (double)bytes * factor;
  return scaled < 0x1p63 ? (uint64_t)scaled : UINT64_C(1) << 63;
}

static uint64_t least_target(const struct brg_pacer_config *config, unsigned mutators) {
  return brg_max(scale(config->min_bytes, 1 - config->copy_reserve),
                 MIN_ROOM_BYTES + (uint64_t)mutators * ROOM_PER_MUTATOR_BYTES);
}

static uint64_t target_for(const struct brg_pacer_config *config, uint64_t live_bytes,
                           unsigned mutators) {
  uint64_t room = brg_max(scale(live_bytes, (double)config->overhead_percent / 100),
                          least_target(&(struct brg_pacer_config){0}, mutators));
  uint64_t wanted = brg_max(live_bytes + room, least_target(config, mutators));
  uint64_t free = brg_saturating_sub(config->max_bytes, live_bytes);
  /* Once live data is eating into the copy reserve, collections copy what fits. */
  uint64_t allowed = brg_max(
      brg_saturating_sub(scale(config->max_bytes, 1 - config->copy_reserve), live_bytes), free / 4);
  return brg_min(wanted, live_bytes + scale(allowed, 1 - config->free_reserve));
}

void brg_pacer_init(struct brg_pacer *pacer, struct brg_pacer_config config) {
  uint64_t target = target_for(&config, 0, 1);
  *pacer = (struct brg_pacer){
      .config = config, .budget = target, .next_is_full = true, .target_bytes = target};
}

void brg_pacer_allocate(struct brg_pacer *pacer, uint64_t bytes) {
  pacer->allocated = brg_saturating_add(pacer->allocated, bytes);
}

uint64_t brg_pacer_headroom(const struct brg_pacer *pacer) {
  return brg_saturating_sub(pacer->budget, pacer->allocated);
}

uint64_t brg_pacer_expected_cost(const struct brg_pacer *pacer, bool full) {
  /* Before any collection, assume that all is live. */
  uint64_t young = pacer->cycle_bytes ? brg_min(pacer->nursery_cost, pacer->allocated / 8)
                                      : pacer->allocated / 16;
  return full ? pacer->live_cost + young : young + pacer->remembered_cost;
}

/* Whether a nursery collection like the last would lower the cycle's cost for each byte allocated.
 */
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
    if (--pacer->fulls_before_nursery == 0) pacer->remembered_cost = 0; /* measure it afresh */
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
  pacer->nursery_setback =
      loss ? (unsigned)brg_min(4 * pacer->nursery_setback + 3, MAX_NURSERY_SETBACK) : 0;
  pacer->fulls_before_nursery = pacer->nursery_setback;
}

void brg_pacer_collected(struct brg_pacer *pacer, const struct brg_outcome *outcome) {
  pacer->live_cost = outcome->live_cost;
  pacer->nursery_cost = outcome->promoted_cost;
  if (outcome->full) {
    pacer->target_bytes = target_for(&pacer->config, outcome->live_bytes, outcome->mutators);
    /* Falling in steps rides out a live size that swings. */
    uint64_t needed = scale(pacer->target_bytes, 1.125 / (1 - pacer->config.copy_reserve));
    pacer->keep_bytes =
        brg_max(brg_max(needed, pacer->config.min_bytes), scale(pacer->keep_bytes, 0.4));
    pacer->cycle_cost = outcome->live_cost + 1;
    pacer->cycle_room = brg_saturating_sub(pacer->target_bytes, outcome->live_bytes);
    pacer->cycle_bytes = 1;
    pacer->cycle_nurseries = 0;
  }
  pacer->budget = brg_saturating_sub(pacer->target_bytes, outcome->live_bytes);
  if (!outcome->full) {
    uint64_t cost = outcome->promoted_cost + outcome->remembered_cost;
    if (pacer->cycle_nurseries++ == 0) judge_first_nursery(pacer, cost);
    pacer->remembered_cost = outcome->remembered_cost;
    pacer->cycle_cost += cost;
    pacer->cycle_bytes = brg_saturating_add(pacer->cycle_bytes, pacer->allocated);
  }
  pacer->allocated = 0;
  pacer->next_is_full = choose_full(pacer, outcome);
}
