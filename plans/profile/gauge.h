/* A total that threads change without a lock, and each part's share of it at its highest.
 *
 * Nothing is copied at a new peak, which may come with every allocation. A change to the total
 * instead gets a ticket, the number of peaks before it. A share that sees a later ticket than its
 * last notes its value first; one that sees an earlier ticket, from a thread that was delayed,
 * corrects that note. So once all changes have reached their shares, those add up to the peak. */
#pragma once

#include <stdint.h>

#include "scheduler/atomics.h"

struct brg_gauge {
  /* How far the total is below its peak, above the low bits of the number of peaks. */
  _Alignas(BRG_CACHE_LINE) _Atomic uint64_t word;
  _Atomic uint64_t peaks; /* the whole number; it trails by at most one for each thread */
};

struct brg_peak_ticket {
  uint64_t peaks;
};

/* Adds `bytes` to the total. Adding 0 only takes a ticket. */
struct brg_peak_ticket brg_gauge_add(struct brg_gauge *gauge, int64_t bytes);

struct brg_share {
  int64_t now;
  int64_t noted; /* its value at peak number `peaks` */
  uint64_t peaks;
};

static inline void brg_share_add(struct brg_share *share, struct brg_peak_ticket ticket,
                                 int64_t bytes) {
  if (ticket.peaks > share->peaks)
    *share = (struct brg_share){share->now, share->now, ticket.peaks};
  if (ticket.peaks < share->peaks) share->noted += bytes;
  share->now += bytes;
}

static inline int64_t brg_share_at_peak(const struct brg_share *share,
                                        struct brg_peak_ticket latest) {
  return share->peaks < latest.peaks ? share->now : share->noted;
}
