/* How objects are laid out, scanned, made, read and written. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tools/shadow/model.h"

struct brg_object {
  uint64_t id;
  uint32_t form, slots;
  brg_ref body[]; /* the slots, or their address if they are outside; then the padding */
};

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

static void scan(brg_ref object, struct brg_visitor *visitor) {
  static const struct brg_element tagged = {sizeof(struct tagged), visit_tagged};
  switch (object->form) {
    case FORM_RECORD:
      for (size_t i = 0; i < object->slots; i++) brg_visit(visitor, &object->body[i]);
      break;
    case FORM_TAGGED:
      brg_visit_elements(visitor, tagged_slots(object), object->slots, &tagged);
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

size_t shadow_bytes(struct shape shape) {
  size_t body = shape.form == FORM_OUTSIDE  ? sizeof(brg_slot *)
                : shape.form == FORM_TAGGED ? shape.slots * sizeof(struct tagged)
                                            : shape.slots * sizeof(brg_slot);
  return sizeof(struct brg_object) + body + shape.padding;
}

static unsigned char *padding_of(brg_ref object, struct shape shape) {
  return (unsigned char *)object + shadow_bytes(shape) - shape.padding;
}

static unsigned char pattern_of(uint64_t id) { return (unsigned char)(id % 251 + 1); }

static bool is_filled_with(const unsigned char *bytes, size_t count, unsigned char value) {
  return count == 0 || (bytes[0] == value && memcmp(bytes, bytes + 1, count - 1) == 0);
}

static brg_ref allocate(struct actor *actor, struct shape shape) {
  size_t bytes = shadow_bytes(shape);
  enum brg_kind kind = shape.form == FORM_LEAF ? BRG_LEAF : BRG_SCANNED;
  brg_ref object = brg_alloc_kind(actor->mutator, kind, bytes);
  if (!object) {
    actor->failed_allocations++;
    actor->must_shed = true;
    return NULL;
  }
  if ((uintptr_t)object % BRG_GRANULE)
    shadow_fail(actor->run, "the new object %p is not aligned", (void *)object);
  if (kind == BRG_SCANNED && !is_filled_with((unsigned char *)object, bytes, 0))
    shadow_fail(actor->run, "the new object %p, of %zu bytes, is not zeroed", (void *)object,
                bytes);
  actor->next_id += SHADOW_MAX_MUTATORS;
  *object = (struct brg_object){actor->next_id, shape.form, shape.slots};
  memset(padding_of(object, shape), pattern_of(object->id), shape.padding);
  return object;
}

void shadow_litter(struct actor *actor, struct shape shape) { allocate(actor, shape); }

struct handle shadow_new(struct actor *actor, struct shape shape) {
  brg_ref object = allocate(actor, shape);
  if (!object) return (struct handle){0};
  struct node *node = calloc(1, sizeof *node + shape.slots * sizeof(struct node *));
  brg_slot *outside = shape.form == FORM_OUTSIDE ? calloc(shape.slots + 1, sizeof(brg_ref)) : NULL;
  if (!node || (shape.form == FORM_OUTSIDE && !outside)) {
    free(node);
    free(outside);
    object->slots = 0;
    shadow_fail(actor->run, "no memory for the shadow graph");
    return (struct handle){0};
  }
  *node = (struct node){object->id,   shape,  outside,
                        actor->nodes, object, .reached_after = actor->run->full_collections};
  actor->nodes = node;
  if (outside) object->body[0] = (brg_ref)(void *)outside;
  return (struct handle){object, node};
}

static bool check_header(struct actor *actor, struct handle handle) {
  const struct node *node = handle.node;
  brg_ref object = handle.object;
  if (!node || !object)
    return (!node && !object) ||
           shadow_fail(actor->run, "found %p where object %" PRIu64 " belongs", (void *)object,
                       node ? node->id : 0);
  if (object->id == node->id && object->form == node->shape.form &&
      object->slots == node->shape.slots)
    return true;
  return shadow_fail(actor->run,
                     "object %" PRIu64 " (form %d, %" PRIu32
                     " slots, %zu bytes) is lost: %p has the id %" PRIu64,
                     node->id, node->shape.form, node->shape.slots, shadow_bytes(node->shape),
                     (void *)object, object->id);
}

bool shadow_check(struct actor *actor, struct handle handle) {
  if (!check_header(actor, handle)) return false;
  if (!handle.node || !handle.object) return true;
  actor->objects_checked++;
  struct shape shape = handle.node->shape;
  return is_filled_with(padding_of(handle.object, shape), shape.padding,
                        pattern_of(handle.node->id)) ||
         shadow_fail(actor->run, "object %" PRIu64 " at %p, of %zu bytes, has been overwritten",
                     handle.node->id, (void *)handle.object, shadow_bytes(shape));
}

static pthread_mutex_t *lock_of(struct actor *actor, struct handle handle) {
  return &actor->run->node_locks[handle.node->id / SHADOW_MAX_MUTATORS % LOCKS];
}

struct handle shadow_load(struct actor *actor, struct handle holder, size_t index) {
  pthread_mutex_lock(lock_of(actor, holder));
  struct handle value = {holder.node->shape.form == FORM_TAGGED
                             ? untag(&tagged_slots(holder.object)[index])
                             : plain_slots(holder.object)[index],
                         holder.node->edges[index]};
  pthread_mutex_unlock(lock_of(actor, holder));
  return check_header(actor, value) ? value : (struct handle){0};
}

void shadow_store(struct actor *actor, struct handle holder, size_t index, struct handle value,
                  bool fresh) {
  if (!check_header(actor, holder)) return;
  bool barrier = !fresh && (actor->run->spec->allows & BRG_BARRIER);
  pthread_mutex_lock(lock_of(actor, holder));
  holder.node->edges[index] = value.node;
  if (holder.node->shape.form == FORM_TAGGED) {
    struct tagged *slot = &tagged_slots(holder.object)[index];
    if (barrier) brg_write_barrier(actor->mutator, holder.object, &slot->word, untag(slot));
    tag(slot, value.object);
  } else if (barrier) {
    brg_store(actor->mutator, holder.object, &plain_slots(holder.object)[index], value.object);
  } else {
    plain_slots(holder.object)[index] = value.object;
  }
  pthread_mutex_unlock(lock_of(actor, holder));
}
