#include "scheduler/worker.h"

#include "scheduler/bucket.h"
#include "scheduler/context.h"
#include "scheduler/pool.h"
#include "scheduler/schedule.h"
#include "scheduler/support.h"

enum {
  /* The rest of a deque is for brg_worker_push_own: a packet for each bucket and context set. */
  DEQUE_ROOM = BRG_DEQUE_CAPACITY - BRG_MAX_BUCKETS - BRG_MAX_CONTEXT_SETS,
  CLAIMS_AT_ONCE = 64,
  OFFER_GAP_NS = 2000,
  MAX_OFFERS_SKIPPED = 63,
};

/* `seated`, `searching`, `seats_used` and `peak_seated` are hints: nothing relies on the order of
 * an operation on them. */

static void raise_to(_Atomic unsigned *maximum, unsigned value) {
  unsigned seen = brg_load_relaxed(maximum);
  while (seen < value && !brg_cas_acq_rel(maximum, &seen, value)) {
  }
}

static void reset_throttles(struct brg_worker *worker) {
  worker->after_spawns = worker->before_packets = (struct brg_throttle){0};
}

struct brg_worker *brg_worker_sit(struct brg_schedule *schedule, struct brg_shift *shift) {
  unsigned first = shift->role == BRG_HELPER || shift->role == BRG_GUEST;
  unsigned choices = schedule->pool->workers - first;
  /* Seats fill from the front, so those that come to help skip as many as are taken. */
  unsigned skipped =
      first ? (unsigned)brg_saturating_sub(brg_load_relaxed(&schedule->seated), 1) : 0;
  for (unsigned i = 0; i < choices; i++) {
    unsigned seat = first + (skipped + i) % choices;
    struct brg_worker *worker = &schedule->seats[seat];
    /* The swap pairs with brg_worker_rise: the seat's last holder has finished with it. */
    if (brg_load_relaxed(&worker->taken) || brg_swap_acq_rel(&worker->taken, true)) continue;
    if (!worker->schedule) {
      worker->schedule = schedule;
      worker->seat = seat;
      worker->policy = brg_pool_policy_call(schedule->pool, seat + 1);
      raise_to(&schedule->seats_used, seat + 1);
    }
    worker->shift = shift;
    reset_throttles(worker);
    raise_to(&schedule->peak_seated, brg_add_relaxed(&schedule->seated, 1) + 1);
    return worker;
  }
  return NULL;
}

void brg_worker_rise(struct brg_worker *worker) {
  brg_sub_relaxed(&worker->schedule->seated, 1);
  brg_store_release(&worker->taken, false); /* pairs with brg_worker_sit */
}

void brg_worker_push_own(struct brg_worker *worker, struct brg_bucket *bucket,
                         const struct brg_packet *packet) {
  BRG_CHECK("deque.room", brg_deque_size(&worker->deque) < BRG_DEQUE_CAPACITY);
  brg_deque_push(&worker->deque, &(struct brg_entry){bucket, *packet});
}

static size_t backlog(struct brg_worker *worker) {
  return brg_deque_size(&worker->deque) + brg_inbox_size(&worker->schedule->ready);
}

static void ask_policy(struct brg_worker *worker, struct brg_throttle *throttle) {
  size_t pieces = backlog(worker);
  if (pieces == 0) return;
  uint64_t now = brg_now_ns();
  bool too_often = now - throttle->last_ns < OFFER_GAP_NS;
  throttle->interval =
      too_often ? (unsigned)brg_min(2 * throttle->interval + 1, MAX_OFFERS_SKIPPED) : 0;
  throttle->to_skip = throttle->interval;
  throttle->last_ns = now;
  brg_parking_offer(worker->schedule, &worker->policy, pieces, now);
}

static inline void offer_backlog(struct brg_worker *worker, struct brg_throttle *throttle) {
  if (throttle->to_skip > 0)
    throttle->to_skip--;
  else
    ask_policy(worker, throttle);
}

static bool overflow(struct brg_schedule *schedule, const struct brg_entry *entry) {
  brg_lock(&schedule->ready.adding);
  bool room = brg_inbox_make_room(&schedule->ready, &schedule->batches);
  if (room) brg_inbox_add(&schedule->ready, entry);
  brg_unlock(&schedule->ready.adding);
  return room;
}

bool brg_spawn(struct brg_worker *worker, const struct brg_packet *packet) {
  if (worker->spare_claims == 0) {
    brg_bucket_add_claims(worker->bucket, CLAIMS_AT_ONCE);
    worker->spare_claims = CLAIMS_AT_ONCE;
  }
  struct brg_entry entry = {worker->bucket, *packet};
  if (brg_deque_size(&worker->deque) < DEQUE_ROOM)
    brg_deque_push(&worker->deque, &entry);
  else if (!overflow(worker->schedule, &entry))
    return false;
  worker->spare_claims--;
  offer_backlog(worker, &worker->after_spawns);
  return true;
}

bool brg_worker_take_back(struct brg_worker *worker, const struct brg_packet_kind *kind,
                          struct brg_packet *packet) {
  struct brg_entry entry;
  if (brg_deque_size(&worker->deque) == 0 || !brg_deque_pop(&worker->deque, &entry)) return false;
  if (entry.packet.kind != kind || entry.bucket != worker->bucket) {
    brg_deque_push(&worker->deque, &entry);
    return false;
  }
  worker->spare_claims++;
  *packet = entry.packet;
  return true;
}

/* Gives up all that could keep a bucket from draining. This may open buckets and fill the deque. */
static void settle(struct brg_worker *worker) {
  struct brg_bucket *bucket = worker->bucket;
  if (!bucket) return;
  uint64_t claims = worker->spare_claims;
  worker->bucket = NULL;
  worker->spare_claims = 0;
  reset_throttles(worker);
  brg_contexts_return(worker);
  brg_bucket_drop_claims(worker, bucket, claims);
}

static inline void run(struct brg_worker *worker, struct brg_entry *entry) {
  if (entry->bucket != worker->bucket) {
    settle(worker);
    worker->bucket = entry->bucket;
  }
  offer_backlog(worker, &worker->before_packets);
  const struct brg_packet_kind *kind = entry->packet.kind;
  BRG_PROBE(packet_begin, worker->schedule->source, kind->name, entry->bucket->name);
  kind->run(worker, &entry->packet);
  BRG_PROBE(packet_end, worker->schedule->source, kind->name);
  worker->spare_claims++;
  worker->shift->packets++;
  brg_count(&worker->stats.packets, 1);
}

static bool take_ready(struct brg_worker *worker, struct brg_entry *entry) {
  struct brg_schedule *schedule = worker->schedule;
  if (brg_deque_size(&worker->deque) + BRG_BATCH_ENTRIES > DEQUE_ROOM) return false;
  struct brg_batch *batch = brg_inbox_take(&schedule->ready);
  if (!batch) return false;
  size_t count = batch->count;
  /* Backwards, so that this worker runs them in the order they came. */
  for (size_t i = count; i > 1; i--) brg_deque_push(&worker->deque, &batch->entries[i - 1]);
  if (count > 0) *entry = batch->entries[0];
  brg_batch_give_back(&schedule->batches, batch);
  return count > 0;
}

static inline bool take(struct brg_worker *worker, const struct brg_policy *policy,
                        struct brg_entry *entry) {
  switch (policy->order ? policy->order(&worker->policy) : BRG_NEWEST_FIRST) {
    case BRG_OLDEST_FIRST:
      while (brg_deque_size(&worker->deque) > 0)
        if (brg_deque_steal(&worker->deque, entry)) return true;
      return take_ready(worker, entry);
    case BRG_SHARED_FIRST: return take_ready(worker, entry) || brg_deque_pop(&worker->deque, entry);
    default: return brg_deque_pop(&worker->deque, entry) || take_ready(worker, entry);
  }
}

/* Call with an empty deque. Returns one packet and keeps any more that it took. */
static bool steal(struct brg_worker *worker, struct brg_entry *entry) {
  struct brg_schedule *schedule = worker->schedule;
  const struct brg_policy *policy = schedule->pool->choice.policy;
  unsigned seats = brg_load_relaxed(&schedule->seats_used);
  size_t first = policy->first_victim ? policy->first_victim(&worker->policy, seats)
                                      : brg_policy_random(&worker->policy);
  for (size_t i = 0; i < seats; i++) {
    size_t seat = (first + i) % seats;
    struct brg_deque *victim = &schedule->seats[seat].deque;
    size_t available = brg_deque_size(victim);
    if (available == 0 || !brg_deque_steal(victim, entry)) continue;
    size_t wanted =
        policy->steal_count ? policy->steal_count(&worker->policy, available) : available / 2;
    size_t count = 1;
    for (struct brg_entry more;
         count < brg_min(wanted, DEQUE_ROOM) && brg_deque_steal(victim, &more); count++)
      brg_deque_push(&worker->deque, &more);
    BRG_PROBE(steal, schedule->source, seat, count);
    brg_count(&worker->stats.steals, 1);
    return true;
  }
  return false;
}

/* Whether the thread must go although there may be work. */
static inline bool must_leave(const struct brg_worker *worker) {
  const struct brg_shift *shift = worker->shift;
  if (shift->role == BRG_PAYER) return brg_now_ns() >= shift->deadline_ns;
  /* Relaxed: brg_schedule_destroy waits for the helper however late it sees this. */
  if (shift->role == BRG_HELPER) return brg_load_relaxed(&worker->schedule->abandoned);
  return shift->role == BRG_GUEST &&
         brg_schedule_ticket(worker->schedule).dismissals != shift->ticket.dismissals;
}

/* A guest may have come before the stage began, so it waits on regardless. */
static bool search_is_over(const struct brg_worker *worker) {
  return worker->shift->role == BRG_GUEST ? must_leave(worker)
                                          : brg_schedule_stage_ended(worker->schedule);
}

static bool search(struct brg_worker *worker, struct brg_entry *entry) {
  struct brg_schedule *schedule = worker->schedule;
  const struct brg_policy *policy = schedule->pool->choice.policy;
  if (search_is_over(worker)) return false;
  if (steal(worker, entry)) return true;
  if (!policy->spin_ns || worker->shift->role == BRG_PAYER) return false;

  brg_add_relaxed(&schedule->searching, 1);
  struct brg_load load = brg_parking_load(schedule, 0);
  uint64_t until = brg_saturating_add(load.now_ns, policy->spin_ns(&worker->policy, &load));
  bool found = false;
  while (!found && !search_is_over(worker) && brg_now_ns() < until) {
    brg_relax();
    found = take_ready(worker, entry) || steal(worker, entry);
  }
  brg_sub_relaxed(&schedule->searching, 1);
  return found;
}

/* The shared queue refuses takers while another thread is at it, and that thread may need this CPU.
 * To leave would only make work for the next thread woken, which would be refused in its turn. */
static bool wait_for_ready(struct brg_worker *worker) {
  if (worker->shift->role == BRG_PAYER || must_leave(worker) ||
      brg_inbox_size(&worker->schedule->ready) == 0)
    return false;
  brg_yield_cpu();
  return true;
}

void brg_worker_work(struct brg_worker *worker) {
  const struct brg_policy *policy = worker->schedule->pool->choice.policy;
  for (struct brg_entry entry;;) {
    if (!take(worker, policy, &entry)) {
      if (worker->bucket) {
        settle(worker);
        continue;
      }
      if (!search(worker, &entry)) {
        if (wait_for_ready(worker)) continue;
        return;
      }
    }
    run(worker, &entry);
    if (must_leave(worker)) break;
  }
  settle(worker);
}

bool brg_work_shift(struct brg_schedule *schedule, struct brg_shift *shift) {
  struct brg_worker *worker = brg_worker_sit(schedule, shift);
  if (!worker) return false;
  brg_worker_work(worker);
  /* The shared queue counts too: a taker gives up when it finds the queue busy. */
  bool work_left = backlog(worker) > 0;
  brg_worker_rise(worker);
  if (work_left) brg_parking_work_left(schedule);
  return true;
}

void *brg_worker_owner(const struct brg_worker *worker) { return worker->schedule->owner; }

bool brg_worker_is_alone(const struct brg_worker *worker) {
  return worker->schedule->pool->workers == 1 ||
         (worker->bucket->solitary &&
          brg_bucket_claims(worker->bucket) == worker->spare_claims + 1);
}

enum brg_advice brg_worker_advice(struct brg_worker *worker, bool can_share) {
  struct brg_schedule *schedule = worker->schedule;
  if (must_leave(worker)) return BRG_YIELD;
  size_t queued = backlog(worker);
  bool idle_worker = brg_load_relaxed(&schedule->searching) > 0;
  if (can_share && queued == 0 && idle_worker) return BRG_SHARE;
  if (can_share || queued > 0) brg_parking_offer(schedule, &worker->policy, queued + can_share, 0);
  bool coming = can_share && queued == 0 && brg_parking_calls_pending(&schedule->parking) > 0;
  return coming ? BRG_HELP_COMING : BRG_CARRY_ON;
}
