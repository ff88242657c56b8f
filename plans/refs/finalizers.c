#include "plans/refs/finalizers.h"

#include "plans/spaces/large.h"
#include "plans/trace/marker.h"

enum { RECORDS_AT_ONCE = 256 };

bool brg_finalizers_add(struct brg_finalizers *finalizers, brg_ref ref,
                        struct brg_finalizer finalizer) {
  struct brg_records *records = &finalizers->records;
  brg_lock(&records->lock);
  bool room = brg_records_make_room(records);
  if (room)
    records->all[records->count++] =
        (struct brg_record){ref, {{finalizer.run, finalizer.data}}, finalizer.ordered};
  brg_unlock(&records->lock);
  return room;
}

bool brg_finalizers_take_due(struct brg_finalizers *finalizers, struct brg_record *record) {
  struct brg_records *records = &finalizers->records;
  brg_lock(&records->lock);
  size_t due = brg_load_relaxed(&finalizers->due);
  if (due > 0) {
    *record = records->all[due - 1];
    records->all[due - 1] = records->all[--records->old];
    records->all[records->old] = records->all[--records->count];
    brg_store_relaxed(&finalizers->due, due - 1);
  }
  brg_unlock(&records->lock);
  return due > 0;
}

static void visit_records(void *first, size_t count, struct brg_visitor *visitor) {
  for (size_t i = 0; i < count; i++) brg_visit(visitor, &((struct brg_record *)first)[i].object);
}

void brg_finalizers_visit_due(struct brg_finalizers *finalizers, struct brg_visitor *visitor) {
  static const struct brg_element element = {sizeof(struct brg_record), visit_records};
  brg_visit_elements(visitor, finalizers->records.all, brg_load_relaxed(&finalizers->due),
                     &element);
}

/* Passes on to a marker every reference but those to one object. */
struct contents_filter {
  struct brg_observer observer; /* first */
  brg_ref self;
};

static brg_ref pass_on(struct brg_observer *observer, const void *slot, brg_ref object) {
  bool is_self = object == ((struct contents_filter *)observer)->self;
  return is_self ? object : brg_visit_ref(observer->ephemerons_to, slot, object);
}

static void trace_contents(struct brg_marker *marker, brg_ref object) {
  const struct brg_arena *arena = &marker->trace->space->arena;
  if (brg_space_kind(arena, brg_offset_of(arena, object)) == BRG_LEAF) return;
  struct contents_filter filter;
  filter.observer.observe = pass_on;
  filter.observer.trace = marker->trace;
  filter.observer.ephemerons_to = &marker->tracer.visitor;
  filter.self = object;
  marker->trace->binding->scan(object, brg_observer_visitor(&filter.observer));
}

static void trace_dead(struct brg_worker *worker, struct brg_packet *packet, bool only_contents) {
  struct brg_record *all = packet->words[2].pointer;
  struct brg_marker *marker = brg_marker_begin(worker);
  struct brg_visitor *visitor = &marker->tracer.visitor;
  for (struct brg_range piece; brg_marker_next(marker, packet, RECORDS_AT_ONCE, &piece);) {
    for (struct brg_record *record = &all[piece.from]; record < &all[piece.to]; record++) {
      if (record->dead && !only_contents)
        brg_visit(visitor, &record->object);
      else if (record->dead && record->ordered)
        trace_contents(marker, record->object);
    }
    brg_marker_make_room(marker);
  }
  brg_marker_finish(marker);
}

static void trace_ordered(struct brg_worker *worker, struct brg_packet *packet) {
  trace_dead(worker, packet, true);
}

static void revive(struct brg_worker *worker, struct brg_packet *packet) {
  trace_dead(worker, packet, false);
}

static void queue_dead(struct brg_finalizers *finalizers, size_t from) {
  struct brg_record *all = finalizers->records.all;
  size_t due = brg_load_relaxed(&finalizers->due);
  for (size_t i = from; i < finalizers->records.count; i++) {
    if (!all[i].dead) continue;
    struct brg_record dead = all[i];
    all[i] = all[due];
    all[due++] = dead;
  }
  brg_store_relaxed(&finalizers->due, due);
}

/* Returns whether the step has spawned anything. */
static bool take_step(struct brg_worker *worker, struct brg_finalizers *finalizers,
                      enum brg_finalize_step step) {
  static const struct brg_packet_kind ordering = {"order finalizers", trace_ordered},
                                      reviving = {"revive", revive};
  struct brg_records *records = &finalizers->records;
  size_t from = brg_trace_of(worker)->full ? brg_load_relaxed(&finalizers->due) : records->old;
  bool dead = brg_load_relaxed(&records->any_dead),
       ordered = brg_load_relaxed(&records->any_ordered_dead);
  struct brg_packet packet = {step == BRG_REVIVE ? &reviving : &ordering,
                              {{from}, {records->count}, {.pointer = records->all}}};
  if (step == BRG_FIND_DEAD || (step == BRG_FIND_STILL_DEAD && ordered))
    return brg_records_check(worker, records, from);
  if ((step == BRG_TRACE_ORDERED && ordered) || (step == BRG_REVIVE && dead)) {
    brg_spawn_few(worker, &packet);
    return true;
  }
  if (step == BRG_QUEUE && dead) queue_dead(finalizers, from);
  if (step == BRG_QUEUE) records->old = records->count;
  return false;
}

bool brg_finalizers_advance(struct brg_worker *worker, struct brg_finalizers *finalizers) {
  while (finalizers->step != BRG_FINALIZED)
    if (take_step(worker, finalizers, finalizers->step++)) return true;
  return false;
}
