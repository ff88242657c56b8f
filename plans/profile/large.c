#include "plans/profile/large.h"

#include "plans/memory/arena.h"
#include "plans/profile/profile.h"

static size_t table_bytes(const struct brg_arena *arena) {
  return arena->span / BRG_PAGE_BYTES * sizeof(uint64_t);
}

bool brg_places_map(struct brg_places *places, const struct brg_arena *arena) {
  *places = (struct brg_places){arena, brg_map(table_bytes(arena))};
  return places->of_page != NULL;
}

void brg_places_unmap(struct brg_places *places) {
  if (places->of_page) brg_unmap((void *)places->of_page, table_bytes(places->arena));
}

static _Atomic uint64_t *place_of(const struct brg_places *places, brg_ref object) {
  return &places->of_page[brg_offset_of(places->arena, object) / BRG_PAGE_BYTES];
}

void brg_places_note(struct brg_profile *profile, const struct brg_lane *lane, size_t index) {
  if (lane->objects[index].large && profile->places.of_page)
    brg_store_relaxed(place_of(&profile->places, lane->objects[index].object),
                      index * BRG_LANES + (size_t)(lane - profile->lanes));
}

/* Moves the last record before `*end` into the hole, and returns the hole that this leaves. */
static size_t fill_hole(struct brg_profile *profile, struct brg_lane *lane, size_t hole,
                        size_t *end) {
  if (--*end == hole) return hole;
  lane->objects[hole] = lane->objects[*end];
  brg_places_note(profile, lane, hole);
  return *end;
}

void brg_profile_large_freed(struct brg_profile *profile, brg_ref object) {
  _Atomic uint64_t *place = place_of(&profile->places, object);
  struct brg_lane *lane = &profile->lanes[brg_load_relaxed(place) % BRG_LANES];
  brg_lock(&lane->lock);
  size_t index = brg_load_relaxed(place) / BRG_LANES;
  if (index < lane->count && lane->objects[index].object == object) {
    struct brg_sampled ended = lane->objects[index];
    int64_t bytes = (int64_t)ended.bytes;
    struct brg_change change = {ended.site,
                                {[BRG_HELD] = ended.held ? -bytes : 0, [BRG_USED] = -bytes}};
    brg_lane_post(lane, profile->gauges, &change);
    if (index < lane->old) index = fill_hole(profile, lane, index, &lane->old);
    fill_hole(profile, lane, index, &lane->count);
  }
  brg_unlock(&lane->lock);
}
