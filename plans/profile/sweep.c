/* In each collection, records follow the objects that have moved, and end with those that have
 * died. A nursery collection reads only the young records. */
#include "plans/profile/profile.h"
#include "plans/trace/trace.h"

/* Neighbouring records often share a site, so their changes are gathered. */
static void settle(struct brg_profile *profile, struct brg_change *change,
                   int64_t swept[BRG_MEASURES]) {
  if (!change->bytes[BRG_HELD] && !change->bytes[BRG_USED]) return;
  brg_site_apply(change, profile->tickets);
  for (size_t i = 0; i < BRG_MEASURES; i++) swept[i] += change->bytes[i];
}

static void sweep_lane(struct brg_profile *profile, struct brg_lane *lane,
                       const struct brg_trace *trace) {
  size_t kept = trace->full ? 0 : lane->old;
  struct brg_change change = {0};
  int64_t swept[BRG_MEASURES] = {0};
  for (size_t i = kept; i < lane->count; i++) {
    struct brg_sampled sampled = lane->objects[i];
    if (sampled.site != change.site) {
      settle(profile, &change, swept);
      change = (struct brg_change){sampled.site};
    }
    brg_ref survivor = brg_trace_survivor(trace, sampled.object);
    bool held = survivor && trace->full && !sampled.floating;
    change.bytes[BRG_HELD] += (held - (int64_t)sampled.held) * (int64_t)sampled.bytes;
    if (!survivor) {
      change.bytes[BRG_USED] -= (int64_t)sampled.bytes;
      continue;
    }
    lane->objects[kept] =
        (struct brg_sampled){survivor, sampled.site, sampled.bytes, held, .large = sampled.large};
    brg_places_note(profile, lane, kept++);
  }
  settle(profile, &change, swept);
  lane->old = lane->count = kept;
  for (size_t i = 0; i < BRG_MEASURES; i++) brg_add_relaxed(&profile->swept[i], swept[i]);
}

/* The words before it are for a range of lanes. */
static struct brg_profile *profile_of(const struct brg_packet *packet) {
  return packet->words[2].pointer;
}

static void sweep_lanes(struct brg_worker *worker, struct brg_packet *packet) {
  struct brg_profile *profile = profile_of(packet);
  for (struct brg_range one; brg_range_next(worker, packet, 1, &one);)
    sweep_lane(profile, &profile->lanes[one.from], brg_trace_of(worker));
}

/* Until the resume there are only frees, so no peak comes between the tickets and end_sweep. */
static void begin_sweep(struct brg_worker *worker, struct brg_packet *packet) {
  static const struct brg_packet_kind sweeping = {"sweep profile", sweep_lanes};
  struct brg_profile *profile = profile_of(packet);
  unsigned lanes = brg_load_relaxed(&profile->lanes_used);
  brg_lock(&profile->settling);
  for (struct brg_lane *lane = profile->lanes; lane < &profile->lanes[lanes]; lane++) {
    brg_lock(&lane->lock);
    brg_lane_flush(lane, profile->gauges);
    brg_unlock(&lane->lock);
  }
  for (size_t i = 0; i < BRG_MEASURES; i++) {
    profile->tickets[i] = brg_gauge_add(&profile->gauges[i], 0);
    brg_store_relaxed(&profile->swept[i], 0);
  }
  *packet = (struct brg_packet){&sweeping, {{0}, {lanes}, {.pointer = profile}}};
  sweep_lanes(worker, packet);
}

static void end_sweep(struct brg_worker *worker, struct brg_packet *packet) {
  struct brg_profile *profile = profile_of(packet);
  for (size_t i = 0; i < BRG_MEASURES; i++)
    brg_gauge_add(&profile->gauges[i], brg_load_relaxed(&profile->swept[i]));
  profile->collections++;
  profile->full_collections += brg_trace_of(worker)->full;
  brg_unlock(&profile->settling);
}

struct brg_bucket_spec brg_profile_sweep_spec(struct brg_profile *profile) {
  static const struct brg_packet_kind beginning = {"sweep profile", begin_sweep},
                                      ending = {"settle profile", end_sweep};
  return (struct brg_bucket_spec){.name = "profile",
                                  .start = {&beginning, {[2] = {.pointer = profile}}},
                                  .sentinel = {&ending, {[2] = {.pointer = profile}}}};
}
