/* A heap's profile. docs/profiling.md says what it measures.
 *
 * Locks are taken in this order: the list of profiles, `writing`, `upkeep`, `settling`,
 * lanes, a site. */
#pragma once

#include <brigade/scheduler.h>

#include "plans/profile/large.h"

struct brg_profile_spec {
  const char *path;
  const char *plan;                 /* its name, which must outlive the profile */
  uint64_t interval;                /* bytes to a sample; 1 in exact mode */
  const struct brg_arena *freeable; /* where the binding frees objects itself, or NULL */
};

struct brg_profile {
  /* Fixed at creation. */
  const char *plan;
  uint64_t interval;
  char *path;       /* absolute */
  int creator;      /* the process */
  unsigned ordinal; /* among its living heaps with this path, from 1 */
  struct brg_places places;

  struct brg_profile *next; /* under the lock of the list of profiles */

  struct brg_gauge gauges[BRG_MEASURES];
  _Alignas(BRG_CACHE_LINE) struct brg_sites sites;
  struct brg_table blocks;     /* sampled off-heap memory, by address */
  _Atomic uint64_t lost;       /* relaxed: samples dropped for want of memory */
  _Atomic unsigned lanes_used; /* relaxed: a pause follows the attach that raises it */

  struct brg_lock upkeep;
  struct brg_sampled_block *_Atomic ended; /* taken from `blocks`, and yet to be freed */
  _Atomic size_t ended_count;              /* relaxed: it only says when upkeep is due */

  /* A collection's sweep holds this from its first packet to its last, and is one change to each
   * gauge. A report holds it to read the accounts. */
  struct brg_lock settling;
  struct brg_peak_ticket tickets[BRG_MEASURES];
  _Atomic int64_t swept[BRG_MEASURES]; /* relaxed: the sentinel reads them */
  uint64_t collections, full_collections;

  struct brg_lock writing;
  /* Relaxed: how many collections there had been at the last out-of-memory report, plus one. */
  _Atomic uint64_t exhausted_at;

  struct brg_lane lanes[BRG_LANES]; /* threads that are not attached use the first */
};

struct brg_profile *brg_profile_start(const struct brg_profile_spec *spec, struct brg_error *error);

/* Frees the profile, if there is one, after its last report. */
void brg_profile_finish(struct brg_profile *profile);

/* Writes a report to the profile's own file, or else says why not. It uses malloc and stdio. */
void brg_profile_report(struct brg_profile *profile, const char *occasion);

/* For all profiles, with every heap's mutators stopped. */
void brg_profiles_before_fork(void);
void brg_profiles_after_fork(void);

/* The bucket in which records follow their objects, or end, once nothing more will be marked. */
struct brg_bucket_spec brg_profile_sweep_spec(struct brg_profile *profile);
