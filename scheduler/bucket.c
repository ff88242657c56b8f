#include "scheduler/bucket.h"

#include "scheduler/context.h"
#include "scheduler/schedule.h"
#include "scheduler/support.h"
#include "scheduler/worker.h"

/* Every change of `state` is acq_rel and pairs with every other, so whoever drops the last claim
 * has seen all that the bucket's packets did. Its loads pair with those changes. */
enum {
  OPEN = 1,
  DRAINED = 2,
  REFILLED = 4, /* claims have been added since the sentinel was last queued */
  CLAIM = 8,
};

void brg_bucket_shut(struct brg_bucket *bucket) {
  brg_store_release(&bucket->state, CLAIM | REFILLED); /* pairs with the loads in brg_submit */
}

uint64_t brg_bucket_claims(struct brg_bucket *bucket) {
  return brg_load_acquire(&bucket->state) / CLAIM;
}

const char *brg_bucket_condition(struct brg_bucket *bucket) {
  uint64_t state = brg_load_acquire(&bucket->state);
  return state & OPEN ? "open" : state & DRAINED ? "drained" : "shut";
}

void brg_bucket_add_claims(struct brg_bucket *bucket, uint64_t claims) {
  if (!(brg_add_acq_rel(&bucket->state, claims * CLAIM) & REFILLED))
    brg_or_acq_rel(&bucket->state, REFILLED);
}

/* Fails if the bucket has drained since it was seen to be `open`, or not. */
static bool try_add_claim(struct brg_bucket *bucket, uint64_t open) {
  uint64_t state = brg_load_acquire(&bucket->state);
  while ((state & (OPEN | DRAINED)) == open)
    if (brg_cas_acq_rel(&bucket->state, &state, (state + CLAIM) | REFILLED)) return true;
  return false;
}

enum brg_status brg_submit(struct brg_bucket *bucket, struct brg_packet packet) {
  if (!packet.kind) return BRG_INVALID;
  struct brg_schedule *schedule = bucket->schedule;
  brg_lock(&bucket->inbox.adding);
  uint64_t open = brg_load_acquire(&bucket->state) & OPEN;
  struct brg_inbox *inbox = open ? &schedule->ready : &bucket->inbox;
  if (open) brg_lock(&inbox->adding);
  /* Room first: a claim could not be taken back, as it might by then be the last. */
  enum brg_status status = !brg_inbox_make_room(inbox, &schedule->batches) ? BRG_NO_MEMORY
                           : !try_add_claim(bucket, open)                  ? BRG_CLOSED
                                                                           : BRG_OK;
  if (status == BRG_OK) brg_inbox_add(inbox, &(struct brg_entry){bucket, packet});
  if (open) brg_unlock(&inbox->adding);
  brg_unlock(&bucket->inbox.adding);
  if (status == BRG_OK && open) brg_parking_work_left(schedule);
  return status;
}

/* Records that the bucket has drained, and returns the buckets that were waiting only for it. */
static uint64_t announce_drained(struct brg_bucket *bucket) {
  struct brg_schedule *schedule = bucket->schedule;
  BRG_PROBE(bucket_drained, schedule->source, bucket->name);
  /* The graph is read before the CAS: after it the round may be over, and the graph may change. The
   * CAS pairs with the other buckets', and with brg_schedule_stage_ended. */
  uint64_t before = brg_load_acquire(&schedule->undrained), after, unblocked;
  do {
    after = before & ~bucket->bit;
    unblocked = 0;
    BRG_FOR_EACH_BIT (index, after) {
      const struct brg_bucket *other = schedule->buckets[index];
      if ((other->earlier & before) == bucket->bit) unblocked |= other->bit;
    }
  } while (!brg_cas_acq_rel(&schedule->undrained, &before, after));
  if (after == 0) brg_parking_stage_ended(schedule);
  return unblocked;
}

/* Returns the buckets that the caller must now open. */
static uint64_t drop_claims(struct brg_worker *worker, struct brg_bucket *bucket, uint64_t claims) {
  /* A loop of compare-and-swaps would take quadratic time when many workers run dry together. */
  uint64_t state = brg_sub_acq_rel(&bucket->state, claims * CLAIM);
  BRG_CHECK("bucket.claims", state / CLAIM >= claims);
  state -= claims * CLAIM;
  if (state >= CLAIM) return 0;
  /* This fails if a submission has added a claim meanwhile; whoever drops that one comes here too.
   * Of the workers that come here for the same unclaimed state, just one succeeds. */
  bool sentinel_due = bucket->sentinel.kind && (state & REFILLED);
  if (!brg_cas_acq_rel(&bucket->state, &state, sentinel_due ? OPEN | CLAIM : DRAINED)) return 0;
  if (!sentinel_due) return announce_drained(bucket);
  brg_worker_push_own(worker, bucket, &bucket->sentinel);
  return 0;
}

static uint64_t open_bucket(struct brg_worker *worker, struct brg_bucket *bucket) {
  struct brg_schedule *schedule = bucket->schedule;
  BRG_PROBE(bucket_open, schedule->source, bucket->name);
  brg_lock(&bucket->inbox.adding);
  brg_or_acq_rel(&bucket->state, OPEN);
  brg_inbox_move(&schedule->ready, &bucket->inbox);
  brg_unlock(&bucket->inbox.adding);
  brg_contexts_queue_releases(worker, bucket);
  if (!bucket->start.kind) return drop_claims(worker, bucket, 1);
  brg_worker_push_own(worker, bucket, &bucket->start); /* it inherits the bucket's own claim */
  return 0;
}

void brg_buckets_open(struct brg_worker *worker, uint64_t buckets) {
  while (buckets) {
    struct brg_bucket *bucket = worker->schedule->buckets[__builtin_ctzll(buckets)];
    buckets &= ~bucket->bit;
    buckets |= open_bucket(worker, bucket);
  }
}

void brg_bucket_drop_claims(struct brg_worker *worker, struct brg_bucket *bucket, uint64_t claims) {
  brg_buckets_open(worker, drop_claims(worker, bucket, claims));
}
