/* How each form of slot is scanned, read and written. */
#include <string.h>
#include <sys/param.h>

#include "tools/shadow/model.h"

/* Three words, so that elements straddle cards. */
struct tagged {
  uintptr_t before;
  uintptr_t word; /* a reference plus REFERENCE_TAG, or anything else for none */
  uintptr_t after;
};
enum { TAG_MASK = BRG_GRANULE - 1, REFERENCE_TAG = 5 };

static struct tagged *tagged_slots(brg_ref object) { return (struct tagged *)(void *)object->body; }

static brg_slot *plain_slots(brg_ref object) {
  return object->form == FORM_OUTSIDE ? (brg_slot *)(void *)object->body[0] : object->body;
}

/* These pair with each other, for two workers that scan one object. */
static brg_ref untag(const struct tagged *slot) {
  uintptr_t word = __atomic_load_n(&slot->word, __ATOMIC_ACQUIRE);
  return (word & TAG_MASK) == REFERENCE_TAG ? (brg_ref)(word - REFERENCE_TAG) : NULL;
}

static void tag(struct tagged *slot, brg_ref value) {
  __atomic_store_n(&slot->word, (uintptr_t)value + REFERENCE_TAG, __ATOMIC_RELEASE);
}

static void visit_tagged(void *first, size_t count, struct brg_visitor *visitor) {
  for (struct tagged *slot = first; count > 0; count--, slot++) {
    brg_ref before = untag(slot), after = brg_visit_ref(visitor, &slot->word, before);
    if (after != before) tag(slot, after);
  }
}

/* A compressed slot is 0, or one more than the low 35 bits of a reference over 8. It stands for the
 * nearest such address, so that runs need no base of their own. */
enum { DROPPED_BITS = 3, UNKEPT_BITS = 64 - 32 - DROPPED_BITS };

static uint32_t *compressed_slots(brg_ref object) { return (uint32_t *)(void *)object->body; }

/* These pair as the tagged ones do. */
static brg_ref expand(const uint32_t *slot) {
  uintptr_t word = __atomic_load_n(slot, __ATOMIC_ACQUIRE), here = (uintptr_t)slot;
  if (!word) return NULL;
  intptr_t distance = (intptr_t)((((word - 1) << DROPPED_BITS) - here) << UNKEPT_BITS);
  return (brg_ref)(here + (uintptr_t)(distance >> UNKEPT_BITS));
}

static void compress(uint32_t *slot, brg_ref value) {
  __atomic_store_n(slot, value ? (uint32_t)((uintptr_t)value >> DROPPED_BITS) + 1 : 0,
                   __ATOMIC_RELEASE);
}

static void visit_compressed(void *first, size_t count, struct brg_visitor *visitor) {
  for (uint32_t *slot = first; count > 0; count--, slot++) {
    brg_ref before = expand(slot), after = brg_visit_ref(visitor, slot, before);
    if (after != before) compress(slot, after);
  }
}

static struct brg_ephemeron *ephemerons(brg_ref object) {
  return (struct brg_ephemeron *)(void *)object->body;
}

static void scan(brg_ref object, struct brg_visitor *visitor) {
  static const struct brg_element tagged = {sizeof(struct tagged), visit_tagged},
                                  compressed = {sizeof(uint32_t), visit_compressed};
  switch (object->form) {
    case FORM_RECORD:
      for (size_t i = 0; i < object->slots; i++) brg_visit(visitor, &object->body[i]);
      break;
    case FORM_TAGGED:
      brg_visit_elements(visitor, tagged_slots(object), object->slots, &tagged);
      break;
    case FORM_COMPRESSED:
      brg_visit_elements(visitor, compressed_slots(object), object->slots, &compressed);
      break;
    case FORM_WEAK:
      brg_visit_elements(visitor, ephemerons(object), object->slots / 2, &brg_ephemerons);
      break;
    default: brg_visit_array(visitor, plain_slots(object), object->slots);
  }
}

#define BRG_SCAN scan
#define BRG_TRACE_LOOP trace_loop
#include <brigade/trace_loop.h>

void shadow_describe_objects(struct brg_binding *binding, bool indirect_loop) {
  binding->scan = scan;
  binding->trace_loop = indirect_loop ? NULL : trace_loop;
}

size_t shadow_slot_bytes(struct shape shape) {
  switch (shape.form) {
    case FORM_OUTSIDE: return sizeof(brg_slot *);
    case FORM_TAGGED: return shape.slots * sizeof(struct tagged);
    case FORM_COMPRESSED: return shape.slots * sizeof(uint32_t);
    case FORM_WEAK: return shape.slots / 2 * sizeof(struct brg_ephemeron);
    default: return shape.slots * sizeof(brg_slot);
  }
}

static pthread_mutex_t *lock_of(struct actor *actor, struct handle handle) {
  return &actor->run->node_locks[handle.node->id / SHADOW_MAX_MUTATORS % LOCKS];
}

/* Has the shadow follow, if a collection has cleared the ephemeron. */
static brg_ref read_weak(struct actor *actor, struct handle holder, size_t index) {
  const struct brg_ephemeron *ephemeron = &ephemerons(holder.object)[index / 2];
  struct node **pair = &holder.node->edges[index - index % 2];
  if (pair[0] && !ephemeron->key) { /* brg_ephemeron_key would keep the key alive */
    shadow_note_cleared(actor, pair[0], holder.node->compared);
    pair[0] = pair[1] = NULL;
  }
  return index % 2 ? brg_ephemeron_value(actor->mutator, ephemeron)
                   : brg_ephemeron_key(actor->mutator, ephemeron);
}

static brg_ref read_slot(struct actor *actor, struct handle holder, size_t index) {
  switch (holder.node->shape.form) {
    case FORM_TAGGED: return untag(&tagged_slots(holder.object)[index]);
    case FORM_COMPRESSED: return expand(&compressed_slots(holder.object)[index]);
    case FORM_WEAK: return read_weak(actor, holder, index);
    default: return plain_slots(holder.object)[index];
  }
}

struct handle shadow_load(struct actor *actor, struct handle holder, size_t index) {
  pthread_mutex_lock(lock_of(actor, holder));
  struct handle value = {read_slot(actor, holder, index)};
  value.node = holder.node->edges[index];
  pthread_mutex_unlock(lock_of(actor, holder));
  return shadow_check_header(actor, value) ? value : (struct handle){0};
}

static void write_weak(struct actor *actor, struct handle holder, size_t index,
                       struct handle given) {
  brg_ref other = read_weak(actor, holder, index ^ 1);
  brg_ref key = index % 2 ? other : given.object, value = index % 2 ? given.object : other;
  brg_ephemeron_set(actor->mutator, holder.object, &ephemerons(holder.object)[index / 2], key,
                    value);
  holder.node->edges[index] = given.node;
  if (!key) holder.node->edges[index | 1] = NULL;
}

static void write_plain(struct actor *actor, brg_ref holder, brg_slot *slot, brg_ref value) {
  if (!one_in(actor, 8)) {
    brg_store(actor->mutator, holder, slot, value);
    return;
  }
  for (brg_ref expected = NULL;
       !brg_compare_and_swap(actor->mutator, holder, slot, &expected, value);)
    continue;
}

static void write_strong(struct actor *actor, struct handle holder, size_t index,
                         struct handle value, bool barrier) {
  brg_ref object = holder.object;
  if (object->form == FORM_TAGGED) {
    struct tagged *slot = &tagged_slots(object)[index];
    if (barrier) brg_write_barrier(actor->mutator, object, &slot->word, untag(slot));
    tag(slot, value.object);
  } else if (object->form == FORM_COMPRESSED) {
    uint32_t *slot = &compressed_slots(object)[index];
    if (value.node && value.node->constant) value = (struct handle){0}; /* too far away */
    if (barrier) brg_write_barrier(actor->mutator, object, slot, expand(slot));
    compress(slot, value.object);
  } else if (barrier) {
    write_plain(actor, object, &plain_slots(object)[index], value.object);
  } else {
    plain_slots(object)[index] = value.object;
  }
  holder.node->edges[index] = value.node;
}

void shadow_store(struct actor *actor, struct handle holder, size_t index, struct handle value,
                  bool fresh) {
  if (!shadow_check_header(actor, holder)) return;
  pthread_mutex_lock(lock_of(actor, holder));
  if (holder.node->shape.form == FORM_WEAK)
    write_weak(actor, holder, index, value);
  else
    write_strong(actor, holder, index, value, !fresh && (actor->run->spec->allows & BRG_BARRIER));
  pthread_mutex_unlock(lock_of(actor, holder));
}

static bool has_plain_slots(struct handle handle) {
  if (!slots_of(handle)) return false;
  enum form form = handle.node->shape.form;
  return form == FORM_RECORD || form == FORM_ARRAY || form == FORM_OUTSIDE;
}

void shadow_copy(struct actor *actor, struct handle to, struct handle from) {
  if (!has_plain_slots(to) || !has_plain_slots(from)) return;
  uint32_t target = below(actor, slots_of(to)), source = below(actor, slots_of(from));
  uint32_t count = 1 + below(actor, MIN(slots_of(to) - target, slots_of(from) - source));
  pthread_mutex_t *first = MIN(lock_of(actor, to), lock_of(actor, from));
  pthread_mutex_t *second = MAX(lock_of(actor, to), lock_of(actor, from));
  pthread_mutex_lock(first);
  if (second != first) pthread_mutex_lock(second);
  brg_copy_slots(actor->mutator, to.object, plain_slots(to.object) + target,
                 plain_slots(from.object) + source, count);
  memmove(to.node->edges + target, from.node->edges + source, count * sizeof(struct node *));
  if (second != first) pthread_mutex_unlock(second);
  pthread_mutex_unlock(first);
}
