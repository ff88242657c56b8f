#include "plans/heap/verify.h"

#include <inttypes.h>

#include "plans/heap/roots.h"
#include "plans/trace/cards.h"

enum { MAX_STEPS_SHOWN = 24 };

/* How an object was first reached. The steps are also the queue of a breadth-first search. */
struct step {
  brg_ref object;
  const void *slot;
  const struct step *holder; /* NULL for a root */
};

struct verifier {
  struct brg_observer observer; /* first */
  struct brg_heap *heap;
  const char *when;
  uint64_t collection;
  bool check_barrier;
  uint64_t *seen; /* a bit for each granule */
  struct step *steps;
  size_t count;
  const struct step *holder; /* being scanned */
  /* A fault's path is reported by visiting the roots again, to find whose `wanted_root` is. */
  const void *wanted_root;
  bool root_found;
};

static brg_ref look_for_root(struct brg_observer *observer, const void *slot, brg_ref object) {
  struct verifier *verifier = (struct verifier *)observer;
  verifier->root_found |= slot == verifier->wanted_root;
  return object;
}

/* Stops early at the thread that has the wanted root, and returns it. */
static const struct brg_member *visit_roots(struct verifier *verifier) {
  struct brg_heap *heap = verifier->heap;
  struct brg_visitor *visitor = brg_observer_visitor(&verifier->observer);
  struct brg_member *member;
  cds_list_for_each_entry (member, &heap->world.members, link) {
    brg_roots_visit_thread(member, visitor, BRG_ALL_ROOTS);
    if (verifier->root_found) return member;
  }
  brg_roots_visit_global(heap, visitor, BRG_ALL_ROOTS);
  return NULL;
}

/* The object that a holder's slot lies in: a scan may also visit another's, such as its class's.
 * NULL if it lies in none. */
static brg_ref owner_of(const struct verifier *verifier, const void *slot) {
  const struct brg_space *space = &verifier->heap->space;
  size_t offset = brg_offset_of(&space->arena, slot);
  if (offset >= space->arena.span) return NULL;
  struct brg_extent found = brg_space_find(space, offset);
  return found.bytes ? brg_object_at(&space->arena, found.offset) : NULL;
}

static void report_step(const struct verifier *verifier, const struct step *step) {
  brg_ref holder = step->holder->object, owner = owner_of(verifier, step->slot);
  if (owner == holder)
    brg_report("  slot %p, at offset %td of object %p, holds %p", step->slot,
               (const char *)step->slot - (char *)holder, (void *)holder, (void *)step->object);
  else
    brg_report("  slot %p, %s but visited by the scan of object %p, holds %p", step->slot,
               owner ? "in another object" : "in no object", (void *)holder, (void *)step->object);
}

static _Noreturn void report(struct verifier *verifier, const void *slot, brg_ref object,
                             const char *fault) {
  brg_report("verify, %s collection %" PRIu64 ": slot %p holds %p, %s. The path back to a root:",
             verifier->when, verifier->collection, slot, (void *)object, fault);
  const struct step last = {object, slot, verifier->holder}, *step = &last;
  size_t steps = 0;
  for (; step->holder; step = step->holder)
    if (steps++ < MAX_STEPS_SHOWN || !step->holder->holder)
      report_step(verifier, step);
    else if (steps == MAX_STEPS_SHOWN + 1)
      brg_report("  ...");
  verifier->observer.observe = look_for_root;
  verifier->wanted_root = step->slot;
  const struct brg_member *owner = visit_roots(verifier);
  if (owner)
    brg_report("  root %p of thread '%s' holds %p", step->slot, owner->name, (void *)step->object);
  else
    brg_report("  global root %p holds %p", step->slot, (void *)step->object);
  brg_broken("heap.references");
}

static bool barrier_was_missed(const struct verifier *verifier, const void *slot, size_t target) {
  const struct brg_arena *arena = &verifier->heap->space.arena;
  if (!verifier->check_barrier || !verifier->holder || brg_is_marked(arena->marks, target))
    return false;
  brg_ref holder = owner_of(verifier, slot);
  if (!holder) holder = verifier->holder->object;
  return brg_is_marked(arena->marks, brg_offset_of(arena, holder)) &&
         !brg_cards_remember(arena, holder, slot);
}

static void check(struct verifier *verifier, const void *slot, brg_ref object) {
  const struct brg_space *space = &verifier->heap->space;
  size_t offset = brg_offset_of(&space->arena, object);
  if (offset >= space->arena.span) {
    if (object && !(verifier->heap->binding.allows & BRG_EXTERNAL_REFS))
      report(verifier, slot, object, "which is outside the heap");
    return;
  }
  struct brg_extent found = brg_space_find(space, offset);
  if (!found.bytes && verifier->heap->cycle.marking)
    report(verifier, slot, object,
           "which the snapshot missed: a reference to it was overwritten without the write "
           "barrier, or read without brg_weak_read");
  if (!found.bytes) report(verifier, slot, object, "which is free memory");
  if (found.offset != offset) report(verifier, slot, object, "which is the middle of an object");
  if (barrier_was_missed(verifier, slot, offset))
    report(verifier, slot, object,
           "a young object that was stored in an old one without the write barrier");
  if (found.kind == BRG_LEAF || brg_is_marked(verifier->seen, offset)) return;
  brg_set_mark(verifier->seen, offset, false);
  verifier->steps[verifier->count++] = (struct step){object, slot, verifier->holder};
}

static brg_ref observe(struct brg_observer *observer, const void *slot, brg_ref object) {
  check((struct verifier *)observer, slot, object);
  return object;
}

void brg_verify(struct brg_heap *heap, const char *when, uint64_t collection, bool check_barrier) {
  size_t granules = (heap->space.pages.frontier + 1) * (BRG_PAGE_BYTES / BRG_GRANULE);
  struct verifier verifier = {
      .observer = {observe, &heap->trace},
      .heap = heap,
      .when = when,
      .collection = collection,
      .check_barrier = check_barrier,
      .seen = brg_map(granules / 8),
      .steps = brg_map(granules * sizeof(struct step)),
  };
  if (verifier.seen && verifier.steps) {
    visit_roots(&verifier);
    struct brg_visitor *visitor = brg_observer_visitor(&verifier.observer);
    for (size_t i = 0; i < verifier.count; i++) {
      verifier.holder = &verifier.steps[i];
      heap->binding.scan(verifier.holder->object, visitor);
    }
  } else {
    brg_report("verify, %s collection %" PRIu64 ": skipped, as the system refuses the memory", when,
               collection);
  }
  brg_unmap(verifier.seen, granules / 8);
  brg_unmap(verifier.steps, granules * sizeof(struct step));
}
