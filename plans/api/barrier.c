/* The write barrier's slow paths. Between nursery collections it remembers where a store went;
 * during concurrent marking it keeps what the store overwrites, and so all that the snapshot
 * reached. */
#include <string.h>

#include "plans/heap/heap.h"
#include "plans/trace/cards.h"
#include "plans/trace/shade.h"

void brg_write_barrier_slow(struct brg_mutator *mutator, brg_ref holder, const void *slot,
                            brg_ref old) {
  struct brg_member *member = brg_member_of(mutator);
  /* Not by the mutator's orders: a hook may run between the end of a cycle and the resume. */
  if (member->heap->cycle.marking)
    brg_shade(&member->heap->trace, &member->log, old);
  else if (mutator->cards && mutator->barrier_span)
    brg_cards_dirty_slot(&member->heap->space.arena, holder, slot);
}

void brg_copy_slots(struct brg_mutator *mutator, brg_ref holder, brg_slot *to, const brg_slot *from,
                    size_t count) {
  if (mutator->barrier_span == 0) {
    /* Slot by slot, since a marker may be reading them. */
    bool backwards = (uintptr_t)to > (uintptr_t)from;
    for (size_t done = 0; done < count; done++) {
      size_t i = backwards ? count - 1 - done : done;
      brg_store(mutator, holder, &to[i], from[i]);
    }
    return;
  }
  if (count == 0) return;
  for (size_t i = 0; mutator->cards && i < count; i += BRG_CARD_BYTES / sizeof(brg_slot))
    brg_write_barrier(mutator, holder, &to[i], NULL);
  brg_write_barrier(mutator, holder, &to[count - 1], NULL);
  memmove(to, from, count * sizeof(brg_slot));
}
