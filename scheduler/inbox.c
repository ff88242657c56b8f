#include "scheduler/inbox.h"

void brg_inbox_init(struct brg_inbox *inbox) { brg_queue_init(&inbox->full); }

static void seal(struct brg_inbox *inbox) {
  if (inbox->filling) brg_queue_add(&inbox->full, &inbox->filling->node);
  inbox->filling = NULL;
}

bool brg_inbox_make_room(struct brg_inbox *inbox, struct brg_batch_store *store) {
  if (inbox->filling && inbox->filling->count < BRG_BATCH_ENTRIES) return true;
  seal(inbox);
  inbox->filling = brg_batch_take(store);
  return inbox->filling != NULL;
}

void brg_inbox_add(struct brg_inbox *inbox, const struct brg_entry *entry) {
  inbox->filling->entries[inbox->filling->count++] = *entry;
  brg_add_acq_rel(&inbox->size, 1); /* pairs with brg_inbox_size and brg_inbox_take */
}

void brg_inbox_move(struct brg_inbox *to, struct brg_inbox *from) {
  size_t size = brg_load_relaxed(&from->size); /* `adding` orders it */
  if (size == 0) return;
  seal(from);
  brg_store_relaxed(&from->size, 0);
  /* Before the batches, so that the size never falls below zero. Pairs as in brg_inbox_add. */
  brg_add_acq_rel(&to->size, size);
  brg_queue_move(&to->full, &from->full);
}

struct brg_batch *brg_inbox_take(struct brg_inbox *inbox) {
  if (brg_inbox_size(inbox) == 0 || !brg_try_lock(&inbox->taking)) return NULL;
  struct cds_wfcq_node *node = brg_queue_take(&inbox->full);
  if (!node && brg_try_lock(&inbox->adding)) {
    seal(inbox);
    brg_unlock(&inbox->adding);
    node = brg_queue_take(&inbox->full);
  }
  brg_unlock(&inbox->taking);
  if (!node) return NULL;
  /* The size was raised after the batch was written and before it was queued. Reading it again
   * states that order in C11 terms, which liburcu's own barriers do not. */
  (void)brg_inbox_size(inbox);
  struct brg_batch *batch = caa_container_of(node, struct brg_batch, node);
  brg_sub_relaxed(&inbox->size, batch->count); /* publishes nothing */
  return batch;
}
