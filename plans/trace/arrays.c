/* Long arrays are visited in slices, by packets that split when another worker could use a part. */
#include <brigade/mutator.h>

#include "plans/trace/marker.h"

enum { BATCH_ELEMENTS = 512, SLICE_ELEMENTS = 16384 };

__attribute__((flatten)) static void visit_plain_slots(void *first, size_t count,
                                                       struct brg_visitor *visitor) {
  brg_slot *slots = first, *end = slots + count;
  struct brg_visitor local = *visitor; /* so that it can live in registers */
  local.defers_all = true;
  for (; end - slots >= BRG_GROUP_WORDS; slots += BRG_GROUP_WORDS)
    if (!brg_is_empty_group(slots) && !brg_defer_slots(&local, slots, BRG_GROUP_WORDS))
      for (size_t i = 0; i < BRG_GROUP_WORDS; i++) brg_visit(&local, &slots[i]);
  for (; slots != end; slots++) brg_visit(&local, slots);
  brg_merge_visitor(visitor, &local);
}

const struct brg_element brg_plain_slots = {sizeof(brg_slot), visit_plain_slots};

/* `range` is of addresses. It goes backwards as the stack does, so that objects which lie in the
 * order of their slots are read as one stream. */
static void visit_all(struct brg_marker *marker, const struct brg_element *element,
                      struct brg_range range) {
  for (size_t left = (range.to - range.from) / element->bytes; left > 0;) {
    size_t count = brg_min(left, BATCH_ELEMENTS);
    left -= count;
    char *first = (char *)(range.from + left * element->bytes);
    for (size_t ahead = BRG_CACHE_LINE; ahead <= BATCH_ELEMENTS * sizeof(brg_slot);
         ahead += BRG_CACHE_LINE)
      brg_prefetch(first - ahead);
    element->visit(first, count, &marker->tracer.visitor);
    brg_marker_make_room(marker);
  }
}

static bool is_dirty(const struct brg_arena *arena, size_t card) {
  /* Relaxed: whoever dirtied it also flagged the object, which this packet's maker has seen. */
  return __atomic_load_n(&arena->cards[card], __ATOMIC_RELAXED) == BRG_CARD_DIRTY;
}

static void visit_dirty(struct brg_marker *marker, const struct brg_element *element,
                        struct brg_range range) {
  const struct brg_arena *arena = &marker->trace->space->arena;
  uintptr_t base = (uintptr_t)arena->base;
  size_t end = brg_divide_up(range.to - base, BRG_CARD_BYTES), dirty = 0;
  for (size_t card = (range.from - base) / BRG_CARD_BYTES; card < end; card++) {
    size_t first = card;
    while (card < end && is_dirty(arena, card)) card++;
    if (card == first) continue;
    dirty += card - first;
    size_t from = brg_round_down(brg_saturating_sub(base + first * BRG_CARD_BYTES, range.from),
                                 element->bytes);
    size_t to = brg_round_up(base + card * BRG_CARD_BYTES - range.from, element->bytes);
    visit_all(marker, element,
              (struct brg_range){range.from + from, brg_min(range.from + to, range.to)});
  }
  if (dirty) brg_add_relaxed(&marker->trace->dirty_cards, dirty);
}

static void visit_slices(struct brg_worker *worker, struct brg_packet *packet,
                         void (*visit)(struct brg_marker *, const struct brg_element *,
                                       struct brg_range)) {
  const struct brg_element *element = packet->words[2].constant;
  struct brg_marker *marker = brg_marker_begin(worker);
  for (struct brg_range slice;
       brg_marker_next(marker, packet, SLICE_ELEMENTS * element->bytes, &slice);)
    visit(marker, element, slice);
  brg_marker_finish(marker);
}

static void scan_array(struct brg_worker *worker, struct brg_packet *packet) {
  visit_slices(worker, packet, visit_all);
}

static void scan_remembered_array(struct brg_worker *worker, struct brg_packet *packet) {
  visit_slices(worker, packet, visit_dirty);
}

void brg_visit_array_slow(struct brg_visitor *visitor, void *first, size_t count,
                          const struct brg_element *element) {
  static const struct brg_packet_kind whole = {"array", scan_array},
                                      dirty = {"remembered array", scan_remembered_array};
  if (!visitor->tracer->observer && count > BRG_MAX_WHOLE_ARRAY) {
    struct brg_extent remembered = brg_marker_of(visitor)->remembered;
    uintptr_t from = (uintptr_t)first;
    bool has_cards = from - visitor->base - remembered.offset < remembered.bytes;
    struct brg_packet packet = {has_cards ? &dirty : &whole,
                                {{from}, {from + count * element->bytes}, {.constant = element}}};
    struct brg_trace *trace = brg_marker_of(visitor)->trace;
    bool outside = from - visitor->base >= visitor->span;
    if (outside) brg_add_relaxed(&trace->outside_bytes, count * element->bytes);
    /* Beside the mutators, only the heap is sure to stay in place. */
    bool lasts = trace->phase != BRG_BACKGROUND || !outside;
    bool spawned = false;
    /* As in brg_visit_slow. */
    if (lasts) BRG_LEND_VISITOR(visitor, own, spawned = brg_marker_spawn(own, &packet));
    if (spawned) return;
  }
  element->visit(first, count, visitor);
  brg_write_back_marks(visitor);
}
