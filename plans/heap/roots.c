#include "plans/heap/roots.h"

#include "plans/trace/marker.h"
#include "plans/trace/shade.h"

void brg_roots_visit_thread(struct brg_member *member, struct brg_visitor *visitor,
                            enum brg_root_sorts sorts) {
  const struct brg_binding *binding = &member->heap->binding;
  if ((sorts & BRG_PRECISE_ROOTS) && binding->thread_roots)
    binding->thread_roots(member->thread, visitor);
  if (sorts & BRG_PINNING_ROOTS) brg_stack_visit(&member->own_stack, visitor);
}

void brg_roots_visit_global(struct brg_heap *heap, struct brg_visitor *visitor,
                            enum brg_root_sorts sorts) {
  if (sorts & BRG_PRECISE_ROOTS) {
    if (heap->binding.global_roots) heap->binding.global_roots(heap->vm, visitor);
    brg_handles_visit(&heap->handles, visitor);
    brg_root_ranges_visit_precise(&heap->ranges, visitor);
    brg_finalizers_visit_due(&heap->finalizers, visitor);
  }
  if (sorts & BRG_PINNING_ROOTS) {
    if (heap->binding.pinning_roots) heap->binding.pinning_roots(heap->vm, visitor);
    brg_handles_visit(&heap->pins, visitor);
    brg_root_ranges_visit_ambiguous(&heap->ranges, visitor);
  }
}

static brg_ref pin(struct brg_observer *observer, const void *slot, brg_ref object) {
  (void)slot;
  brg_shade(observer->trace, NULL, object);
  return object;
}

void brg_roots_pin(struct brg_heap *heap) {
  struct brg_observer observer = {pin, &heap->trace};
  struct brg_visitor *visitor = brg_observer_visitor(&observer);
  struct brg_member *member;
  cds_list_for_each_entry (member, &heap->world.members, link)
    brg_roots_visit_thread(member, visitor, BRG_PINNING_ROOTS);
  brg_roots_visit_global(heap, visitor, BRG_PINNING_ROOTS);
  heap->pinned = true;
}

static enum brg_root_sorts sorts_left(const struct brg_heap *heap) {
  return heap->pinned ? BRG_PRECISE_ROOTS : BRG_ALL_ROOTS;
}

/* The packet's range is of positions in the list of mutators. */
static void visit_threads(struct brg_marker *marker, struct brg_packet *packet) {
  struct brg_heap *heap = brg_heap_of(marker->worker);
  struct cds_list_head *link = heap->world.members.next;
  for (uintptr_t skipped = 0; skipped < packet->words[0].number; skipped++) link = link->next;
  for (struct brg_range one; brg_marker_next(marker, packet, 1, &one); link = link->next)
    brg_roots_visit_thread(cds_list_entry(link, struct brg_member, link), &marker->tracer.visitor,
                           sorts_left(heap));
}

static void scan_thread_roots(struct brg_worker *worker, struct brg_packet *packet) {
  struct brg_marker *marker = brg_marker_begin(worker);
  visit_threads(marker, packet);
  brg_marker_hand_over(marker);
}

static size_t count_members(const struct brg_world *world) {
  size_t count = 0;
  for (const struct cds_list_head *link = world->members.next; link != &world->members;
       link = link->next)
    count++;
  return count;
}

void brg_roots_scan(struct brg_worker *worker, struct brg_packet *packet) {
  static const struct brg_packet_kind thread_roots = {"roots", scan_thread_roots};
  struct brg_heap *heap = brg_heap_of(worker);
  struct brg_marker *marker = brg_marker_begin(worker);
  struct brg_visitor *visitor = &marker->tracer.visitor;
  *packet = (struct brg_packet){&thread_roots, {{0}, {count_members(&heap->world)}}};
  visit_threads(marker, packet);
  brg_roots_visit_global(heap, visitor, sorts_left(heap));
  brg_marker_hand_over(marker);
}
