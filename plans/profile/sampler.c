#include "plans/profile/sampler.h"

#include <limits.h>
#include <stdlib.h>

enum {
  SITES_PER_STACK = 8,
  HELD_AT_BIRTH_BYTES = 1 << 20,
};

/* The first of those with the fewest threads. The swaps order nothing. */
static struct brg_lane *join_lane(struct brg_profile *profile) {
  struct brg_lane *lanes = profile->lanes;
  unsigned best, fewest;
  do {
    best = 0, fewest = UINT_MAX;
    for (unsigned i = 0; i < BRG_LANES && fewest > 0; i++) {
      unsigned threads = brg_load_relaxed(&lanes[i].threads);
      if (threads < fewest) best = i, fewest = threads;
    }
  } while (!brg_cas_acq_rel(&lanes[best].threads, &fewest, fewest + 1));
  unsigned used = 0;
  while (used <= best && !brg_cas_acq_rel(&profile->lanes_used, &used, best + 1)) {
  }
  return &lanes[best];
}

struct brg_sampler *brg_sampler_create(struct brg_profile *profile,
                                       const struct brg_binding *binding, void *thread) {
  struct brg_sampler *sampler = calloc(1, sizeof *sampler);
  if (!sampler) return NULL;
  sampler->profile = profile;
  sampler->binding = binding;
  sampler->thread = thread;
  sampler->lane = join_lane(profile);
  sampler->random = brg_mix(brg_now_ns()) + brg_thread_id();
  return sampler;
}

void brg_sampler_leave(struct brg_sampler *sampler) {
  struct brg_lane *lane = sampler->lane;
  brg_lock(&lane->lock);
  brg_lane_flush(lane, sampler->profile->gauges);
  brg_unlock(&lane->lock);
  brg_sub_relaxed(&lane->threads, 1);
}

/* ---- Choosing ---- */

/* Above 0, and up to 1. */
static double draw(struct brg_sampler *sampler) {
  sampler->random += UINT64_C(0x632be59bd9b4e019);
  return (double)((brg_mix(sampler->random) >> 11) + 1) / (double)(UINT64_C(1) << 53);
}

/* The natural logarithm of such a number, which spares every program libm. */
static double logarithm(double x) {
  double sum = 0;
  while (x < 0.75) {
    x *= 2;
    sum -= 0.6931471805599453;
  }
  double ratio = (x - 1) / (x + 1), power = 2 * ratio;
  for (int n = 1; n < 16; n += 2) {
    sum += power / n;
    power *= ratio * ratio;
  }
  return sum;
}

static uint64_t draw_unchosen(struct brg_sampler *sampler, uint64_t cell_bytes, uint64_t interval) {
  if (cell_bytes >= interval) return 0;
  double cells = logarithm(draw(sampler)) / logarithm(1 - (double)cell_bytes / (double)interval);
  return (uint64_t)cells * cell_bytes;
}

bool brg_sampler_chooses(struct brg_sampler *sampler, uint64_t bytes) {
  return draw(sampler) * (double)sampler->profile->interval <= (double)bytes;
}

/* The choice comes before any safepoint. A pause empties the buffers, and what was drawn for them
 * is then drawn afresh; that is fair only because the pause has not waited for a chosen cell. */
bool brg_sampler_chooses_cell(struct brg_sampler *sampler, const struct brg_buffer *buffer,
                              enum brg_kind kind, struct brg_size_class size, size_t *run_limit) {
  uint64_t *unchosen = &sampler->unchosen[kind][size.index];
  uint64_t interval = sampler->profile->interval;
  if (buffer->limit)
    *unchosen += (uint64_t)(buffer->limit - buffer->cursor);
  else
    *unchosen = draw_unchosen(sampler, size.cell_bytes, interval);
  bool chosen = *unchosen == 0;
  *unchosen =
      chosen ? draw_unchosen(sampler, size.cell_bytes, interval) : *unchosen - size.cell_bytes;
  *run_limit = size.cell_bytes + *unchosen;
  return chosen;
}

/* ---- Recording ---- */

struct brg_change brg_sampler_begin_record(struct brg_sampler *sampler, uint64_t bytes,
                                           bool off_heap, const void *caller) {
  struct brg_profile *profile = sampler->profile;
  struct brg_frames *frames = &sampler->frames;
  struct brg_lane *lane = sampler->lane;
  brg_frames_capture(frames, sampler->binding, sampler->thread, caller);
  struct brg_site_key key = {(uint32_t)frames->length,
                             (uint8_t)((lane - profile->lanes) % SITES_PER_STACK), frames->native,
                             frames->cut, off_heap};
  uint64_t weight = brg_max(bytes, profile->interval);
  brg_lock(&lane->lock);
  return (struct brg_change){
      .site = brg_site_for(&profile->sites, &lane->store, key, frames->bytes),
      .bytes = {[BRG_HELD] = off_heap ? (int64_t)weight : 0, [BRG_USED] = (int64_t)weight},
      .allocated = weight,
      .objects = (double)weight / (double)bytes,
  };
}

void brg_sampler_record(struct brg_sampler *sampler, brg_ref object, uint64_t bytes, bool floating,
                        const void *caller) {
  struct brg_profile *profile = sampler->profile;
  struct brg_lane *lane = sampler->lane;
  struct brg_change change = brg_sampler_begin_record(sampler, bytes, false, caller);
  struct brg_sampled sampled = {object, change.site, change.allocated, .floating = floating,
                                .large = bytes > BRG_MAX_SMALL_BYTES};
  if (change.site && brg_lane_track(lane, sampled)) {
    brg_places_note(profile, lane, lane->count - 1);
    /* A huge temporary can come and go between collections, but it is wanted as it is born. */
    bool huge = bytes >= brg_max(HELD_AT_BIRTH_BYTES, profile->interval);
    if (huge) change.bytes[BRG_HELD] = (int64_t)bytes;
    brg_lane_post(lane, profile->gauges, &change);
    if (huge)
      brg_lane_post(lane, profile->gauges,
                    &(struct brg_change){change.site, {[BRG_HELD] = -(int64_t)bytes}});
  } else {
    brg_add_relaxed(&profile->lost, 1);
  }
  brg_unlock(&lane->lock);
}
