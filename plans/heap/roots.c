#include "plans/heap/roots.h"

#include "plans/trace/cards.h"

/* The packet's range is of positions in the list of mutators. */
static void visit_threads(struct brg_marker *marker, struct brg_packet *packet) {
  struct brg_heap *heap = brg_heap_of(marker->worker);
  struct cds_list_head *link = heap->world.members.next;
  for (uintptr_t skipped = 0; skipped < packet->words[0].number; skipped++) link = link->next;
  for (struct brg_range one; brg_marker_next(marker, packet, 1, &one); link = link->next)
    heap->binding.thread_roots(cds_list_entry(link, struct brg_member, link)->thread,
                               &marker->tracer.visitor);
}

static void scan_thread_roots(struct brg_worker *worker, struct brg_packet *packet) {
  struct brg_marker marker;
  brg_marker_begin(&marker, worker);
  visit_threads(&marker, packet);
  brg_marker_hand_over(&marker);
}

static size_t count_members(const struct brg_world *world) {
  size_t count = 0;
  for (const struct cds_list_head *link = world->members.next; link != &world->members;
       link = link->next)
    count++;
  return count;
}

static void scan_roots(struct brg_worker *worker, struct brg_packet *packet) {
  static const struct brg_packet_kind thread_roots = {"roots", scan_thread_roots};
  struct brg_heap *heap = brg_heap_of(worker);
  struct brg_packet cards = {&brg_scan_cards,
                             {{0}, {heap->trace.full ? 0 : brg_space_block_words(&heap->space)}}};
  if (brg_skip_clear_words(heap->space.arena.dirty, &cards) && !brg_spawn(worker, &cards))
    brg_scan_cards.run(worker, &cards);

  struct brg_marker marker;
  struct brg_visitor *visitor = brg_marker_begin(&marker, worker);
  *packet = (struct brg_packet){
      &thread_roots, {{0}, {heap->binding.thread_roots ? count_members(&heap->world) : 0}}};
  visit_threads(&marker, packet);
  if (heap->binding.global_roots) heap->binding.global_roots(heap->vm, visitor);
  brg_marker_hand_over(&marker);
}

const struct brg_packet_kind brg_scan_roots = {"roots", scan_roots};
