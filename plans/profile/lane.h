/* What one thread has recorded: its buffer of changes, and its sampled objects. A lane outlives its
 * thread and passes to the next; past BRG_LANES threads, some share. Its lock is contended only by
 * those, by a report and by fork. */
#pragma once

#include "plans/profile/sites.h"

enum { BRG_LANES = 64, BRG_BUFFERED_CHANGES = 32 };

struct brg_sampled {
  brg_ref object;
  struct brg_site *site;
  uint64_t bytes : 61;   /* that it stands for */
  uint64_t held : 1;     /* a full collection has found it reachable */
  uint64_t floating : 1; /* born marked, so that its first collection proves nothing */
  uint64_t large : 1;
};

struct brg_lane {
  _Alignas(BRG_CACHE_LINE) struct brg_lock lock;
  _Atomic unsigned threads; /* relaxed: a hint */

  /* .net    -512 <= net[i] <= 512
   * .gross  gross <= 1024, so no site, and no sum of sites, is further from the truth */
  struct brg_change changes[BRG_BUFFERED_CHANGES];
  size_t buffered;
  int64_t net[BRG_MEASURES];
  uint64_t gross;

  /* Running mutators add to these, and collections sweep them. [old, count) are young. */
  struct brg_sampled *objects;
  size_t old, count, capacity;

  struct brg_site_store store;
};

/* All of these need the lane's lock. None calls malloc. */
void brg_lane_post(struct brg_lane *lane, struct brg_gauge gauges[BRG_MEASURES],
                   const struct brg_change *change);
void brg_lane_flush(struct brg_lane *lane, struct brg_gauge gauges[BRG_MEASURES]);

/* Fails if the system refuses memory. */
bool brg_lane_track(struct brg_lane *lane, struct brg_sampled sampled);

void brg_lane_destroy(struct brg_lane *lane);
