/* Operations on ephemerons, finalizers and identity hashes. */
#include <inttypes.h>

#include "tools/shadow/model.h"

void shadow_note_cleared(struct actor *actor, const struct node *node, uint64_t since) {
  actor->weak_cleared++;
  if (!node->doubted || node->doubted < since)
    shadow_fail(actor->run, "a weak reference to the live object %" PRIu64 " was cleared",
                node->id);
}

/* Each value leads to the next key. The ephemerons lie in no order, and one root holds the first
 * key for a while. */
void shadow_make_ephemeron_chain(struct actor *actor) {
  enum { LINKS = 31 }; /* a prime, so that any stride meets them all */
  struct handle *key = &actor->roots[below(actor, ROOTS)];
  actor->held = shadow_new(actor, (struct shape){FORM_WEAK, 2 * LINKS});
  size_t stride = 1 + below(actor, LINKS - 1);
  for (size_t i = 0; i < LINKS && actor->held.node; i++) {
    size_t index = 2 * (i * stride % LINKS);
    struct handle value = shadow_new(actor, (struct shape){FORM_RECORD, 1});
    if (!value.node) break;
    shadow_store(actor, value, 0, *key, true);
    *key = value;
    struct handle next = shadow_new(actor, (struct shape){FORM_LEAF});
    shadow_store(actor, actor->held, index, next, false);
    shadow_store(actor, actor->held, index + 1, *key, false);
    *key = next;
  }
  shadow_keep(actor, actor->held);
}

static void finalize(struct brg_mutator *mutator, brg_ref object, void *data) {
  struct actor *actor = brg_mutator_thread(mutator);
  struct node *node = data;
  struct handle handle = {object, node};
  actor->finalized++;
  if (!atomic_exchange(&node->finalizable, false))
    shadow_fail(actor->run, "object %" PRIu64 " was finalized twice", node->id);
  if (!node->doubted)
    shadow_fail(actor->run, "the live object %" PRIu64 " was finalized", node->id);
  if (!shadow_check(actor, handle) || actor->run->ending) return;
  actor->held = handle;
  shadow_litter(actor, (struct shape){FORM_LEAF, .padding = below(actor, 256)});
  for (uint32_t i = 0; i < slots_of(handle) && i < 4; i++)
    shadow_check(actor, shadow_load(actor, actor->held, i));
  if (one_in(actor, 8)) shadow_keep(actor, actor->held);
}

static void add_finalizer(struct actor *actor, struct handle handle, bool ordered) {
  if (!handle.node || atomic_exchange(&handle.node->finalizable, true)) return;
  if (brg_finalize(actor->mutator, handle.object,
                   (struct brg_finalizer){finalize, handle.node, ordered}) != BRG_OK)
    shadow_fail(actor->run, "no memory for a finalizer");
}

void shadow_add_finalizer(struct actor *actor) { add_finalizer(actor, shadow_pick(actor), false); }

/* No other object refers to it, since one on a longer cycle would never be finalized. */
void shadow_add_ordered_finalizer(struct actor *actor) {
  struct handle owner =
      shadow_new(actor, (struct shape){one_in(actor, 2) ? FORM_ARRAY : FORM_WEAK, 4});
  if (!owner.node) return;
  for (size_t i = 0; i < 4; i++)
    shadow_store(actor, owner, i, i == 2 && one_in(actor, 2) ? owner : shadow_pick(actor), true);
  add_finalizer(actor, owner, true);
}

void shadow_run_finalizers(struct actor *actor) { brg_run_finalizers(actor->mutator); }

void shadow_compare_hash(struct actor *actor) {
  struct handle handle = shadow_pick(actor);
  if (!handle.node) return;
  uint64_t hash = brg_identity_hash(actor->mutator, handle.object);
  uint64_t before = atomic_exchange(&handle.node->hash, hash);
  if (!hash || (before && before != hash))
    shadow_fail(actor->run, "the hash of object %" PRIu64 " went from %" PRIx64 " to %" PRIx64,
                handle.node->id, before, hash);
}
