#include "plans/profile/sampler.h"

#include <limits.h>
#include <stdlib.h>

#include "plans/heap/allocate.h"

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

struct brg_sampler *brg_sampler_create(struct brg_profile *profile) {
  struct brg_sampler *sampler = calloc(1, sizeof *sampler);
  if (!sampler) return NULL;
  sampler->lane = join_lane(profile);
  sampler->random = brg_mix(brg_now_ns()) + brg_thread_id();
  return sampler;
}

void brg_sampler_leave(struct brg_member *member) {
  struct brg_lane *lane = member->sampler->lane;
  brg_lock(&lane->lock);
  brg_lane_flush(lane, member->heap->profile->gauges);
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

bool brg_sampler_chooses(struct brg_sampler *sampler, uint64_t bytes, uint64_t interval) {
  return draw(sampler) * (double)interval <= (double)bytes;
}

/* ---- Recording ---- */

void brg_sampler_keep_up(struct brg_member *member) {
  struct brg_profile *profile = member->heap->profile;
  if (!brg_table_wants_upkeep(&profile->sites.table) && !brg_table_wants_upkeep(&profile->blocks))
    return;
  brg_blocking_begin(&member->mutator);
  brg_table_keep_up(&profile->sites.table);
  brg_table_keep_up(&profile->blocks);
  brg_blocking_end(&member->mutator);
}

struct brg_change brg_sampler_begin_record(struct brg_member *member, uint64_t bytes, bool off_heap,
                                           const void *caller) {
  struct brg_profile *profile = member->heap->profile;
  struct brg_frames *frames = &member->sampler->frames;
  struct brg_lane *lane = member->sampler->lane;
  brg_frames_capture(frames, &member->heap->binding, member->thread, caller);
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

static void record(struct brg_member *member, brg_ref object, uint64_t bytes, const void *caller) {
  struct brg_profile *profile = member->heap->profile;
  struct brg_lane *lane = member->sampler->lane;
  struct brg_change change = brg_sampler_begin_record(member, bytes, false, caller);
  struct brg_sampled sampled = {object, change.site, change.allocated,
                                .floating = member->heap->cycle.marking,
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

/* The choice comes before any safepoint. A pause empties the buffers, and what was drawn for them
 * is then drawn afresh; that is fair only because the pause has not waited for a chosen cell. */
static bool choose_cell(struct brg_member *member, enum brg_kind kind, struct brg_size_class size) {
  struct brg_sampler *sampler = member->sampler;
  const struct brg_buffer *buffer = &member->mutator.buffers[kind][size.index];
  uint64_t *unchosen = &sampler->unchosen[kind][size.index];
  uint64_t interval = member->heap->profile->interval;
  if (buffer->limit)
    *unchosen += (uint64_t)(buffer->limit - buffer->cursor);
  else
    *unchosen = draw_unchosen(sampler, size.cell_bytes, interval);
  bool chosen = *unchosen == 0;
  *unchosen =
      chosen ? draw_unchosen(sampler, size.cell_bytes, interval) : *unchosen - size.cell_bytes;
  if (!member->heap->options.collect_every)
    member->allocator.run_limit = size.cell_bytes + *unchosen;
  return chosen;
}

brg_ref brg_sampler_allocate(struct brg_member *member, enum brg_kind kind, size_t bytes,
                             const void *caller) {
  struct brg_sampler *sampler = member->sampler;
  bool small = bytes <= BRG_MAX_SMALL_BYTES;
  struct brg_size_class size =
      small ? brg_size_class_of(brg_max(bytes, 1))
            : (struct brg_size_class){.cell_bytes = brg_round_up(bytes, BRG_PAGE_BYTES)};
  bool chosen =
      small ? choose_cell(member, kind, size)
            : brg_sampler_chooses(sampler, size.cell_bytes, member->heap->profile->interval);
  if (chosen) brg_sampler_keep_up(member);
  brg_ref object = brg_allocate(member, kind, bytes);
  if (!member->heap->options.collect_every) member->allocator.run_limit = 0;
  if (!object) return NULL;
  const struct brg_buffer *buffer = &member->mutator.buffers[kind][size.index];
  if (small) sampler->unchosen[kind][size.index] -= (uint64_t)(buffer->limit - buffer->cursor);
  if (chosen) record(member, object, size.cell_bytes, caller);
  return object;
}
