#include "plans/heap/world.h"

#include "scheduler/schedule.h"

/* Each change of a state word is acq_rel and pairs with the other side's last, which hands over the
 * heap in both directions. */
enum { STOP = BRG_STOP_REQUESTED, SAFE = 2, WAITING = 4 };

/* `awaited` counts in steps; its low bit says that the requester sleeps. */
enum { REQUESTER_SLEEPS = 1, ONE_AWAITED = 2 };

/* A running mutator arrives well within this; a descheduled one may need our CPU. */
enum { SPIN_NS = 20000 };

static _Atomic uint32_t *state_of(struct brg_member *member) {
  return (_Atomic uint32_t *)&member->mutator.state;
}

void brg_world_init(struct brg_world *world, struct brg_schedule *schedule) {
  world->schedule = schedule;
  world->source = schedule->source;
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
  if (brg_or_acq_rel(state_of(member), SAFE) & STOP) report_in(world, member);
}

void brg_world_turn_running(struct brg_world *world, struct brg_member *member) {
  uint32_t state = brg_load_acquire(state_of(member));
  while (!brg_cas_acq_rel(state_of(member), &state, state & STOP ? state | WAITING : 0)) {
  }
  if (!(state & STOP)) return;
  for (;;) {
    /* The resume changes the state and then dismisses, so a ticket taken first cannot miss it. */
    struct brg_ticket ticket = brg_schedule_ticket(world->schedule);
    if (!(brg_load_acquire(state_of(member)) & WAITING)) return;
    brg_schedule_assist(world->schedule, ticket);
  }
}

void brg_world_join(struct brg_world *world, struct brg_member *member) {
  brg_lock(&world->lock);
  /* Relaxed: the lock orders these. */
  brg_store_relaxed(state_of(member), world->stopping ? SAFE | STOP : SAFE);
  if (!world->stopping) member->mutator.cards = world->cards;
  cds_list_add_tail(&member->link, world->stopping ? &world->joining : &world->members);
  brg_count(&world->count, 1);
  brg_unlock(&world->lock);
  brg_world_turn_running(world, member);
}

void brg_world_leave(struct brg_world *world, struct brg_member *member) {
  brg_lock(&world->lock);
  cds_list_del(&member->link); /* a pause cannot have begun, as it would be waiting for us */
  brg_count(&world->count, -1U);
  brg_world_turn_safe(world, member);
  brg_unlock(&world->lock);
}

static void await_arrivals(struct brg_world *world) {
  uint64_t spin_until = 0;
  /* Pairs with report_in. */
  for (uint32_t awaited; (awaited = brg_load_acquire(&world->awaited)) >= ONE_AWAITED;) {
    uint64_t now = brg_now_ns();
    if (!spin_until) spin_until = now + SPIN_NS;
    if (now < spin_until)
      brg_relax();
    else if (brg_cas_acq_rel(&world->awaited, &awaited, awaited | REQUESTER_SLEEPS))
      brg_futex_wait(&world->awaited, awaited | REQUESTER_SLEEPS);
  }
}

bool brg_world_stop(struct brg_world *world, struct brg_member *requester, bool full) {
  brg_lock(&world->lock);
  world->full_wanted |= full;
  if (world->stopping) {
    brg_unlock(&world->lock);
    brg_world_turn_safe(world, requester);
    brg_world_turn_running(world, requester);
    return false;
  }
  world->stopping = true;
  /* Await them all at first, so that an early arrival cannot make it look as if all had. */
  unsigned others = brg_load_relaxed(&world->count) - 1, already_safe = 0;
  BRG_PROBE(stop_request, world->source, requester->name, others);
  brg_store_relaxed(&world->awaited, others * ONE_AWAITED); /* the state words order it */
  struct brg_member *member;
  cds_list_for_each_entry (member, &world->members, link) {
    if (member != requester && (brg_or_acq_rel(state_of(member), STOP) & SAFE)) already_safe++;
  }
  brg_sub_acq_rel(&world->awaited, already_safe * ONE_AWAITED);
  brg_unlock(&world->lock);
  await_arrivals(world);
  return true;
}

void brg_world_resume(struct brg_world *world) {
  brg_lock(&world->lock);
  cds_list_splice(&world->joining, &world->members);
  CDS_INIT_LIST_HEAD(&world->joining);
  struct brg_member *member;
  cds_list_for_each_entry (member, &world->members, link) {
    member->mutator.cards = world->cards;
    uint32_t state = brg_load_acquire(state_of(member));
    while (!brg_cas_acq_rel(state_of(member), &state, state & WAITING ? 0 : state & SAFE)) {
    }
  }
  world->stopping = world->full_wanted = false;
  brg_unlock(&world->lock);
  brg_schedule_dismiss(world->schedule);
}
