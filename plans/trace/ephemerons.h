/* Ephemerons, in time linear in their number and with no memory that a trace could run out of.
 *
 * A scan that meets one whose key is unmarked lists it, through its own link. When tracing runs
 * dry, a sentinel alternates two sorts of packet. Those that *sort* do no marking: they file each
 * listed ephemeron under its key, and route the key's block to the library. Those that *follow*
 * mark values, and marking a filed key wakes its ephemerons. So no mark can slip between the test
 * and the filing. */
#pragma once

#include <brigade/refs.h>
#include <brigade/scheduler.h>

#include "plans/memory/pages.h"

struct brg_marker;

enum { BRG_SHARDS = 64, BRG_FEW_CHAINS = 64 };

/* Lists that markers add to at once, and that packets later take one each. */
struct brg_shards {
  _Atomic uint64_t filled; /* a bit for each list */
  _Atomic size_t count;
  struct brg_ephemeron *_Atomic lists[BRG_SHARDS];
};

struct brg_ephemeron_tables {
  struct brg_shards unsorted;
  struct brg_shards ready;     /* whose keys have been reached */
  struct brg_shards valueless; /* which only need clearing, or not, in the end */

  /* The filed ones, chained by a hash of the key. Only the sentinel changes the array. */
  struct brg_ephemeron *_Atomic *chains;
  size_t chain_count; /* a power of two, or 0 */
  size_t filed;       /* an upper bound on those in the chains */
  bool cleared;       /* the chains have been given to packets to clear, and are to be freed next */
  struct brg_run run; /* holds `chains`, unless the few do */
  struct brg_ephemeron *_Atomic few_chains[BRG_FEW_CHAINS];
  struct brg_lock locks[BRG_FEW_CHAINS];
};

struct brg_ephemeron_list {
  struct brg_ephemeron *first, *last;
  size_t count;
};

/* One marker's. */
struct brg_ephemeron_lists {
  struct brg_ephemeron_list unsorted, valueless;
  struct brg_ephemeron *woken;
};

/* `key`, at its address before the collection, has been marked. */
void brg_ephemerons_wake(struct brg_marker *marker, brg_ref key);
void brg_ephemerons_follow_woken(struct brg_marker *marker);
void brg_ephemerons_hand_in(struct brg_marker *marker);

/* Steps for a sentinel; each returns whether it has spawned work, and so must be called again. The
 * first reaches the fixpoint, and the second then clears what is left. */
bool brg_ephemerons_advance(struct brg_worker *worker);
bool brg_ephemerons_clear(struct brg_worker *worker);
