#include "scheduler/context.h"

#include <stdlib.h>

#include "scheduler/bucket.h"
#include "scheduler/pool.h"
#include "scheduler/schedule.h"
#include "scheduler/support.h"
#include "scheduler/worker.h"

/* A context's state. Each change is acq_rel and pairs with the last, so a holder sees all that the
 * earlier holders wrote. */
enum { UNPREPARED, RETURNED, HELD_BY_FIRST_SEAT };

static void *context_at(const struct brg_context_set *set, size_t index) {
  return set->contexts + index * set->stride;
}

static uint32_t held_by(const struct brg_worker *worker) {
  return HELD_BY_FIRST_SEAT + worker->seat;
}

static void change_state(struct brg_context_set *set, size_t index, uint32_t from, uint32_t to) {
  BRG_CHECK("context.one-holder", brg_swap_acq_rel(&set->states[index], to) == from);
}

struct brg_context_set *brg_context_set_create(struct brg_schedule *schedule,
                                               const struct brg_context_set_spec *spec,
                                               struct brg_error *error) {
  if (brg_schedule_may_declare(schedule, spec->name, spec->release_in, error) != BRG_OK)
    return NULL;
  if (!spec->release_in || schedule->context_set_count == BRG_MAX_CONTEXT_SETS) {
    brg_fail(error, BRG_INVALID,
             "%s: a context set needs release_in, and a schedule holds at most %d", spec->name,
             BRG_MAX_CONTEXT_SETS);
    return NULL;
  }
  struct brg_context_set *set = brg_allocate_lines(1, sizeof *set, error);
  if (!set) return NULL;
  set->spec = *spec;
  set->index = schedule->context_set_count;
  set->count = schedule->pool->workers;
  set->stride = brg_round_up(brg_min(spec->bytes, PTRDIFF_MAX), BRG_CACHE_LINE);
  set->contexts = brg_allocate_lines(set->count, set->stride, error);
  set->states = brg_allocate_lines(set->count, sizeof *set->states, error);
  if (!set->contexts || !set->states) {
    brg_context_set_destroy(set);
    return NULL;
  }
  schedule->context_sets[schedule->context_set_count++] = set;
  return set;
}

void brg_context_set_destroy(struct brg_context_set *set) {
  free(set->contexts);
  free((void *)set->states);
  free(set);
}

/* Relaxed: `states` order the contexts, and the buckets order the rounds. */
static unsigned prepared_count(struct brg_context_set *set) {
  return (unsigned)brg_min(brg_load_relaxed(&set->prepared), set->count);
}

/* Takes over a returned context if there is one, half-filled as it is; else prepares a new one. */
static unsigned acquire(struct brg_worker *worker, struct brg_context_set *set) {
  for (;;) {
    unsigned prepared = prepared_count(set);
    for (unsigned i = 0; i < prepared; i++) {
      unsigned index = (worker->seat + i) % prepared; /* so that workers try different ones */
      uint32_t state = brg_load_relaxed(&set->states[index]);
      if (state == RETURNED && brg_cas_acq_rel(&set->states[index], &state, held_by(worker)))
        return index;
    }
    unsigned fresh = prepared < set->count ? brg_add_relaxed(&set->prepared, 1) : prepared;
    if (fresh < set->count) {
      change_state(set, fresh, UNPREPARED, held_by(worker));
      BRG_PROBE(context_prepare, worker->schedule->source, set->spec.name, fresh);
      brg_count(&worker->stats.contexts_prepared, 1);
      if (set->spec.prepare) set->spec.prepare(worker, context_at(set, fresh));
      return fresh;
    }
    brg_relax();
  }
}

void *brg_lease(struct brg_worker *worker, struct brg_context_set *set) {
  if (!(worker->leased_sets & brg_bit(set->index))) {
    BRG_CHECK("context.leased-before-release", set->spec.release_in->earlier & worker->bucket->bit);
    unsigned index = acquire(worker, set);
    worker->leases[set->index] = index;
    worker->leased_sets |= brg_bit(set->index);
    BRG_PROBE(context_lease, worker->schedule->source, set->spec.name, index);
    brg_count(&worker->stats.contexts_leased, 1);
  }
  return context_at(set, worker->leases[set->index]);
}

void brg_contexts_return(struct brg_worker *worker) {
  BRG_FOR_EACH_BIT (index, worker->leased_sets) {
    struct brg_context_set *set = worker->schedule->context_sets[index];
    BRG_PROBE(context_return, worker->schedule->source, set->spec.name, worker->leases[index]);
    change_state(set, worker->leases[index], held_by(worker), RETURNED);
  }
  worker->leased_sets = 0;
}

static void release_contexts(struct brg_worker *worker, struct brg_packet *packet) {
  struct brg_context_set *set = packet->words[2].pointer;
  for (struct brg_range one; brg_range_next(worker, packet, 1, &one);) {
    change_state(set, one.from, RETURNED, UNPREPARED);
    BRG_PROBE(context_release, worker->schedule->source, set->spec.name, one.from);
    brg_count(&worker->stats.contexts_released, 1);
    if (set->spec.release) set->spec.release(worker, context_at(set, one.from));
  }
}

void brg_contexts_queue_releases(struct brg_worker *worker, struct brg_bucket *bucket) {
  static const struct brg_packet_kind release = {"release contexts", release_contexts};
  const struct brg_schedule *schedule = worker->schedule;
  for (unsigned i = 0; i < schedule->context_set_count; i++) {
    struct brg_context_set *set = schedule->context_sets[i];
    if (set->spec.release_in != bucket) continue;
    unsigned prepared = prepared_count(set); /* the leasing buckets have drained */
    if (prepared == 0) continue;
    brg_store_relaxed(&set->prepared, 0);
    brg_bucket_add_claims(bucket, 1);
    brg_worker_push_own(worker, bucket,
                        &(struct brg_packet){&release, {{0}, {prepared}, {.pointer = set}}});
  }
}
