/* How objects are made and checked. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tools/shadow/model.h"

size_t shadow_bytes(struct shape shape) {
  return sizeof(struct brg_object) + shadow_slot_bytes(shape) + shape.padding;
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
  brg_ref object = shape.alignment ? brg_alloc_aligned(actor->mutator, kind, bytes, shape.alignment)
                                   : brg_alloc_kind(actor->mutator, kind, bytes);
  if (!object) {
    actor->failed_allocations++;
    actor->must_shed = true;
  } else if (kind == BRG_SCANNED && !is_filled_with((unsigned char *)object, bytes, 0)) {
    shadow_fail(actor->run, "the new object %p, of %zu bytes, is not zeroed", (void *)object,
                bytes);
  }
  return object;
}

static void write_object(struct actor *actor, brg_ref object, struct shape shape) {
  actor->next_id += SHADOW_MAX_MUTATORS;
  *object = (struct brg_object){actor->next_id, shape.form, shape.slots};
  memset(padding_of(object, shape), pattern_of(object->id), shape.padding);
}

void shadow_litter(struct actor *actor, struct shape shape) {
  brg_ref object = allocate(actor, shape);
  if (object) write_object(actor, object, shape);
}

struct handle shadow_adopt(struct actor *actor, brg_ref object, struct shape shape) {
  if (!object) return (struct handle){0};
  struct node *node = calloc(1, sizeof *node + shape.slots * sizeof(struct node *));
  brg_slot *outside = shape.form == FORM_OUTSIDE ? calloc(shape.slots + 1, sizeof(brg_ref)) : NULL;
  if (!node || (shape.form == FORM_OUTSIDE && !outside)) {
    free(node);
    free(outside);
    shadow_fail(actor->run, "no memory for the shadow graph");
    return (struct handle){0};
  }
  write_object(actor, object, shape);
  *node = (struct node){object->id,
                        shape,
                        outside,
                        actor->nodes,
                        object,
                        .compared = actor->run->audits,
                        .kept_after = actor->run->full_collections};
  actor->nodes = node;
  if (outside) object->body[0] = (brg_ref)(void *)outside;
  return (struct handle){object, node};
}

struct handle shadow_new(struct actor *actor, struct shape shape) {
  if (shape.form == FORM_WEAK) shape.slots += shape.slots % 2;
  /* A stale word on a stack may keep any object, and so have it scanned, for any length of time. */
  if (shape.form == FORM_OUTSIDE && (actor->run->spec->allows & BRG_CONSERVATIVE_STACKS))
    shape.form = FORM_ARRAY;
  return shadow_adopt(actor, allocate(actor, shape), shape);
}

bool shadow_check_header(struct actor *actor, struct handle handle) {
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
  if (!shadow_check_header(actor, handle)) return false;
  if (!handle.node || !handle.object) return true;
  actor->objects_checked++;
  struct shape shape = handle.node->shape;
  if ((uintptr_t)handle.object % (shape.alignment ? shape.alignment : BRG_GRANULE))
    return shadow_fail(actor->run, "object %" PRIu64 " at %p is not aligned", handle.node->id,
                       (void *)handle.object);
  return is_filled_with(padding_of(handle.object, shape), shape.padding,
                        pattern_of(handle.node->id)) ||
         shadow_fail(actor->run, "object %" PRIu64 " at %p, of %zu bytes, has been overwritten",
                     handle.node->id, (void *)handle.object, shadow_bytes(shape));
}
