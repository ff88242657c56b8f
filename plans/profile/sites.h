/* The call stacks that have allocated, each with its account. */
#pragma once

#include "plans/profile/frames.h"
#include "plans/profile/gauge.h"
#include "plans/profile/table.h"
#include "scheduler/lock.h"

enum brg_measure {
  BRG_HELD, /* known to be wanted: its highest is the peak */
  BRG_USED, /* not yet reclaimed, garbage too: its highest is the high-water mark */
  BRG_MEASURES,
};

/* Beside the frames, what tells sites apart. Threads that allocate at one stack mostly get sites of
 * their own, so that they share no cache line; the reader of a report adds those up. */
struct brg_site_key {
  uint32_t length;
  uint8_t lane;
  bool native, cut, off_heap;
};

struct brg_site_totals {
  uint64_t peak, high_water, now, allocated, objects;
};

struct brg_site {
  struct brg_table_entry entry;
  struct brg_site *next;
  struct brg_site_key key;
  struct brg_site_totals reported; /* under the profile's `writing` */

  struct brg_lock lock; /* covers the account */
  struct brg_share shares[BRG_MEASURES];
  uint64_t allocated;
  double objects; /* a sample stands for a fraction more */

  char frames[];
};

/* A change to a site's account. */
struct brg_change {
  struct brg_site *site;
  int64_t bytes[BRG_MEASURES];
  uint64_t allocated;
  double objects;
};

struct brg_sites {
  struct brg_table table;
  struct brg_site *_Atomic newest;
};

/* Mapped pages that sites are cut from. */
struct brg_site_store {
  struct brg_site_chunk *chunks;
  size_t used; /* of the first */
};

/* NULL if the system refuses memory. The caller has the store to itself. */
struct brg_site *brg_site_for(struct brg_sites *sites, struct brg_site_store *store,
                              struct brg_site_key key, const char *frames);

void brg_site_apply(const struct brg_change *change,
                    const struct brg_peak_ticket tickets[BRG_MEASURES]);

/* Fills in `reported`, while no change is under way. */
void brg_site_total(struct brg_site *site, const struct brg_peak_ticket latest[BRG_MEASURES]);

void brg_site_store_destroy(struct brg_site_store *store);
