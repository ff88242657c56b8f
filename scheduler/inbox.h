/* An unbounded queue of packets, in batches. A bucket keeps its packets in one until it opens; the
 * schedule has one for packets that may run and are in no deque.
 *
 * Adders hold `adding`. Takers never wait for a lock or for a preempted adder: they give up, and
 * the inbox still counts as occupied. */
#pragma once

#include "scheduler/batch.h"

struct brg_inbox {
  _Atomic size_t size; /* packets; raised after an add, lowered after a take */
  struct brg_lock adding, taking;
  struct brg_batch *filling; /* under `adding`; the newest packets */
  struct brg_queue full;
};

void brg_inbox_init(struct brg_inbox *inbox);

/* With `adding` held: one add is sure to succeed after room has been made. */
bool brg_inbox_make_room(struct brg_inbox *inbox, struct brg_batch_store *store);
void brg_inbox_add(struct brg_inbox *inbox, const struct brg_entry *entry);

/* With `from->adding` held, and nobody taking from it. */
void brg_inbox_move(struct brg_inbox *to, struct brg_inbox *from);

/* The oldest batch, which the caller gives back to the store; or NULL. */
struct brg_batch *brg_inbox_take(struct brg_inbox *inbox);

static inline size_t brg_inbox_size(struct brg_inbox *inbox) {
  /* Pairs with the raises in brg_inbox_add and brg_inbox_move. */
  return brg_load_acquire(&inbox->size);
}
