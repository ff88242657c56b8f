/* A bucket's life in a round: shut, open, drained.
 *
 * `state` counts claims on the bucket. Each packet has one, from before it is queued until it has
 * ended, and the bucket has one of its own until it has opened. Whoever drops the last claim then
 * drains the bucket, by a compare-and-swap that fails if a claim has been added since. */
#pragma once

#include "scheduler/inbox.h"

struct brg_bucket {
  /* These change only between rounds. Sets of buckets are masks of `bit`. */
  struct brg_schedule *schedule;
  const char *name;
  struct brg_packet start, sentinel;
  bool concurrent;
  uint64_t bit;
  uint64_t earlier; /* all that it waits for, directly or not */
  unsigned stage;
  bool solitary; /* no other bucket is ever open beside it */

  struct brg_inbox inbox; /* its packets while it is shut; its lock also covers opening */
  _Alignas(BRG_CACHE_LINE) _Atomic uint64_t state;
};

/* Makes the bucket ready for a new round. */
void brg_bucket_shut(struct brg_bucket *bucket);

/* Opens `buckets`, and in turn those that follow the empty ones among them. */
void brg_buckets_open(struct brg_worker *worker, uint64_t buckets);

/* For a worker that holds a claim already, so that the bucket cannot have drained. */
void brg_bucket_add_claims(struct brg_bucket *bucket, uint64_t claims);

/* If these are the last, queues the sentinel, or else opens the buckets that follow. */
void brg_bucket_drop_claims(struct brg_worker *worker, struct brg_bucket *bucket, uint64_t claims);

uint64_t brg_bucket_claims(struct brg_bucket *bucket);

/* "shut", "open" or "drained", for reports. */
const char *brg_bucket_condition(struct brg_bucket *bucket);
