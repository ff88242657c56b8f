#include "plans/profile/lane.h"

#include <stdlib.h>
#include <string.h>

#include "scheduler/support.h"

enum { MOST_NET_BYTES = 512, MOST_GROSS_BYTES = 1024, LEAST_CAPACITY = 4096 };

void brg_lane_flush(struct brg_lane *lane, struct brg_gauge gauges[BRG_MEASURES]) {
  struct brg_peak_ticket tickets[BRG_MEASURES] = {0};
  for (size_t i = 0; i < BRG_MEASURES; i++) {
    bool changed = false;
    for (size_t j = 0; j < lane->buffered; j++) changed |= lane->changes[j].bytes[i] != 0;
    if (changed) tickets[i] = brg_gauge_add(&gauges[i], lane->net[i]);
    lane->net[i] = 0;
  }
  for (size_t j = 0; j < lane->buffered; j++) brg_site_apply(&lane->changes[j], tickets);
  lane->buffered = lane->gross = 0;
}

void brg_lane_post(struct brg_lane *lane, struct brg_gauge gauges[BRG_MEASURES],
                   const struct brg_change *change) {
  if (lane->buffered == 0 || lane->changes[lane->buffered - 1].site != change->site)
    lane->changes[lane->buffered++] = (struct brg_change){change->site};
  struct brg_change *last = &lane->changes[lane->buffered - 1];
  last->allocated += change->allocated;
  last->objects += change->objects;
  lane->gross += (uint64_t)llabs(change->bytes[BRG_USED]);
  bool due = lane->buffered == BRG_BUFFERED_CHANGES || lane->gross > MOST_GROSS_BYTES;
  for (size_t i = 0; i < BRG_MEASURES; i++) {
    last->bytes[i] += change->bytes[i];
    lane->net[i] += change->bytes[i];
    due |= llabs(lane->net[i]) > MOST_NET_BYTES;
  }
  if (due) brg_lane_flush(lane, gauges);
}

static void resize(struct brg_lane *lane, size_t capacity) {
  struct brg_sampled *objects = brg_map(capacity * sizeof *objects);
  if (!objects) return;
  if (lane->count) memcpy(objects, lane->objects, lane->count * sizeof *objects);
  brg_unmap(lane->objects, lane->capacity * sizeof *objects);
  lane->objects = objects;
  lane->capacity = capacity;
}

bool brg_lane_track(struct brg_lane *lane, struct brg_sampled sampled) {
  if (lane->count == lane->capacity) resize(lane, 2 * lane->count + LEAST_CAPACITY);
  if (lane->count == lane->capacity) return false;
  lane->objects[lane->count++] = sampled;
  return true;
}

void brg_lane_destroy(struct brg_lane *lane) {
  brg_unmap(lane->objects, lane->capacity * sizeof *lane->objects);
  brg_site_store_destroy(&lane->store);
}
