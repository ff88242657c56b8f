#include "plans/heap/world.h"

#include <errno.h>

#include "scheduler/pool.h"
#include "scheduler/schedule.h"

/* Each change of a state word is acq_rel and pairs with the other side's last, which hands over the
 * heap in both directions. */
enum { STOP = BRG_STOP_REQUESTED, SAFE = BRG_SAFE, WAITING = 4 };

/* `awaited` counts in steps; its low bit says that the requester sleeps. */
enum { REQUESTER_SLEEPS = 1, ONE_AWAITED = 2 };

/* So does `resumes`; its low bit says that mutators sleep on it. */
enum { HAS_SLEEPERS = 1 };

/* A running mutator arrives well within this; a descheduled one may need our CPU. */
enum { SPIN_NS = 20000, NAP_NS = 100000 };

static _Atomic uint32_t *state_of(struct brg_member *member) {
  return (_Atomic uint32_t *)&member->mutator.state;
}

void brg_world_init(struct brg_world *world, struct brg_schedule *schedule) {
  world->schedule = schedule;
  world->source = schedule->source;
  world->cpus = schedule->pool->cpus;
  CDS_INIT_LIST_HEAD(&world->members);
  CDS_INIT_LIST_HEAD(&world->joining);
}

static void report_in(struct brg_world *world, struct brg_member *member) {
  BRG_PROBE(mutator_arrive, world->source, member->name);
  /* Pairs with await_arrivals. */
  if (brg_sub_acq_rel(&world->awaited, ONE_AWAITED) == (ONE_AWAITED | REQUESTER_SLEEPS))
    brg_futex_wake(&world->awaited);
}

void brg_world_turn_safe(struct brg_world *world, struct brg_member *member) {
  if (member->stack) brg_stack_capture(member->stack);
  if (brg_or_acq_rel(state_of(member), SAFE) & STOP) report_in(world, member);
}

/* Pairs with brg_world_resume: a mutator that runs again sees its orders, and the moved heap. */
static bool is_waiting(struct brg_member *member) {
  return brg_load_acquire(state_of(member)) & WAITING;
}

/* The resume changes the state and then dismisses, so a ticket taken first cannot miss it. */
static void assist_until_resumed(struct brg_world *world, struct brg_member *member) {
  int saved = errno; /* of the call that a blocking region held; packets may make others */
  for (;;) {
    struct brg_ticket ticket = brg_schedule_ticket(world->schedule);
    if (!is_waiting(member)) break;
    brg_schedule_assist(world->schedule, ticket);
  }
  errno = saved;
}

/* Likewise with `resumes`, whose writes pair with those in brg_world_resume. */
static void sleep_until_resumed(struct brg_world *world, struct brg_member *member) {
  for (;;) {
    uint32_t resumes = brg_or_acq_rel(&world->resumes, HAS_SLEEPERS) | HAS_SLEEPERS;
    if (!is_waiting(member)) return;
    brg_futex_wait(&world->resumes, resumes);
  }
}

/* Turns running and returns false; or, in a pause, leaves that to the resume. */
static bool must_wait(struct brg_member *member) {
  uint32_t state = brg_load_acquire(state_of(member));
  while (!brg_cas_acq_rel(state_of(member), &state, state & STOP ? state | WAITING : 0)) {
  }
  return state & STOP;
}

void brg_world_park(struct brg_world *world, struct brg_member *member) {
  brg_world_turn_safe(world, member);
  if (must_wait(member)) sleep_until_resumed(world, member);
}

void brg_world_turn_running(struct brg_world *world, struct brg_member *member) {
  if (!must_wait(member)) return;
  /* A stopped mutator spins for work, which must not take a CPU from one that has yet to stop. */
  bool crowded = brg_load_relaxed(&world->awaited) / ONE_AWAITED >= brg_max(world->cpus - 1, 1);
  if (crowded)
    sleep_until_resumed(world, member);
  else
    assist_until_resumed(world, member);
}

static void give_orders(const struct brg_orders *orders, struct brg_member *member) {
  member->mutator.cards = orders->cards;
  member->mutator.barrier_span = orders->barrier_span;
  member->allocator.born_marks = orders->born_marks;
  member->allocator.young_only = orders->young_only;
}

void brg_world_join(struct brg_world *world, struct brg_member *member) {
  brg_lock(&world->lock);
  /* Relaxed: the lock orders these. */
  brg_store_relaxed(state_of(member), world->stopping ? SAFE | STOP : SAFE);
  if (!world->stopping) give_orders(&world->orders, member);
  cds_list_add_tail(&member->link, world->stopping ? &world->joining : &world->members);
  brg_count(&world->count, 1);
  brg_unlock(&world->lock);
  brg_world_turn_running(world, member);
}

void brg_world_leave(struct brg_world *world, struct brg_member *member) {
  brg_lock(&world->lock);
  cds_list_del(&member->link); /* a pause cannot have begun, as it would be waiting for us */
  brg_count(&world->count, -1U);
  member->stack = NULL;
  brg_world_turn_safe(world, member);
  brg_unlock(&world->lock);
}

static void name_the_late(struct brg_world *world, uint64_t waited_ns) {
  brg_lock(&world->lock);
  struct brg_member *member;
  cds_list_for_each_entry (member, &world->members, link) {
    if (brg_is_awaited(&member->mutator))
      brg_report(
          "stopping the mutators: '%s' has not reached a safepoint in %.1f s; it should poll, or "
          "be in a blocking region",
          member->name, (double)waited_ns / 1e9);
  }
  brg_unlock(&world->lock);
}

static void await_arrivals(struct brg_world *world) {
  uint64_t began_ns = 0, patience_ns = world->stall_warning_ns;
  /* Pairs with report_in. */
  for (uint32_t awaited; (awaited = brg_load_acquire(&world->awaited)) >= ONE_AWAITED;) {
    if (!began_ns) began_ns = brg_now_ns();
    uint64_t waited_ns = brg_now_ns() - began_ns;
    if (waited_ns < SPIN_NS) {
      brg_relax();
    } else if (waited_ns >= patience_ns) {
      name_the_late(world, waited_ns);
      patience_ns = 4 * waited_ns;
    } else if (brg_cas_acq_rel(&world->awaited, &awaited, awaited | REQUESTER_SLEEPS)) {
      brg_futex_wait_for(&world->awaited, awaited | REQUESTER_SLEEPS, patience_ns - waited_ns);
    }
  }
}

/* With the lock, which it releases. */
static void request_stop(struct brg_world *world, struct brg_member *requester) {
  world->stopping = true;
  /* Await them all at first, so that an early arrival cannot make it look as if all had. */
  unsigned others = brg_load_relaxed(&world->count) - (requester != NULL), already_safe = 0;
  BRG_PROBE(stop_request, world->source, requester ? requester->name : "", others);
  brg_store_relaxed(&world->awaited, others * ONE_AWAITED); /* the state words order it */
  struct brg_member *member;
  cds_list_for_each_entry (member, &world->members, link) {
    if (requester && member == requester) continue;
    if (brg_or_acq_rel(state_of(member), STOP) & SAFE) already_safe++;
  }
  brg_sub_acq_rel(&world->awaited, already_safe * ONE_AWAITED);
  brg_unlock(&world->lock);
  if (requester && requester->stack) brg_stack_capture(requester->stack);
  if (requester && world->interrupt) world->interrupt(&requester->mutator);
  await_arrivals(world);
}

void brg_nap(void) {
  _Atomic uint32_t word = 0;
  brg_futex_wait_for(&word, 0, NAP_NS);
}

/* Releases the lock. A mutator also sits out any pause that is under way. */
static void stand_back(struct brg_world *world, struct brg_member *member, bool nap) {
  brg_unlock(&world->lock);
  if (member) brg_world_turn_safe(world, member);
  if (nap) brg_nap();
  if (member) brg_world_turn_running(world, member);
}

bool brg_world_stop(struct brg_world *world, struct brg_member *requester, bool full) {
  for (brg_lock(&world->lock); world->insistent; brg_lock(&world->lock))
    stand_back(world, requester, true);
  world->full_wanted |= full;
  bool ours = !world->stopping;
  if (ours)
    request_stop(world, requester);
  else
    stand_back(world, requester, false);
  return ours;
}

void brg_world_stop_surely(struct brg_world *world, struct brg_member *requester) {
  brg_lock(&world->lock);
  for (world->insistent++; world->stopping; brg_lock(&world->lock))
    stand_back(world, requester, !requester);
  world->stopped_surely = true;
  request_stop(world, requester);
}

void brg_world_resume(struct brg_world *world) {
  brg_lock(&world->lock);
  cds_list_splice(&world->joining, &world->members);
  CDS_INIT_LIST_HEAD(&world->joining);
  struct brg_member *member;
  cds_list_for_each_entry (member, &world->members, link) {
    give_orders(&world->orders, member);
    uint32_t state = brg_load_acquire(state_of(member));
    while (!brg_cas_acq_rel(state_of(member), &state, state & WAITING ? 0 : state & SAFE)) {
    }
  }
  world->insistent -= world->stopped_surely;
  world->stopping = world->stopped_surely = world->full_wanted = false;
  brg_unlock(&world->lock);
  uint32_t resumes = brg_load_relaxed(&world->resumes);
  while (!brg_cas_acq_rel(&world->resumes, &resumes, (resumes | HAS_SLEEPERS) + 1)) {
  }
  if (resumes & HAS_SLEEPERS) brg_futex_wake_all(&world->resumes);
  brg_schedule_dismiss(world->schedule);
}
