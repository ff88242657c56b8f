#include "tools/timeline/lanes.h"

/* How far ahead an event's cpu_ns may be. Less time off the CPU than this is noise. */
enum { CPU_CLOCK_SLACK_NS = 50000 };
enum { LONGEST_ACROSS_LOSS_NS = 50000 };

struct span lane_span(struct timeline *timeline, const struct lane *lane, enum span_kind kind,
                      const char *name) {
  return (struct span){timeline->now_ns,    timeline->now_ns, timeline_intern(timeline, name),
                       .lane = lane->index, .kind = kind,     .cut = true};
}

void span_complete(struct span *span, uint64_t end_ns) {
  span->end_ns = end_ns;
  span->cut = false;
}

/* The span that `handle` names, if any. The handle then names none. */
static struct span *take(GArray *spans, struct span_handle *handle) {
  struct span *span = spans_at(spans, *handle);
  handle->number = 0;
  return span;
}

/* Of the `length_ns` before the event, at whose start the thread had used `cpu_ns`. */
static uint64_t off_cpu_ns(uint64_t length_ns, uint64_t cpu_ns, const struct event *event) {
  if (event->cpu_ns == 0 || event->cpu_ns < cpu_ns) return 0;
  uint64_t off_ns = length_ns - MIN(length_ns, event->cpu_ns - cpu_ns);
  return off_ns > CPU_CLOCK_SLACK_NS ? off_ns : 0;
}

/* Notes time off the CPU between packets. Only in a pause can the thread have had nothing else to
 * do, and even there the requester sleeps until the mutators have stopped. */
static void note_stall(struct timeline *timeline, struct lane *lane, const struct event *event) {
  const struct pause *pause = heap_open_pause(lane->heap);
  if (!pause || lane->packet.number || lane->parked.number || lane->last_ns <= pause->stopped_ns)
    return;
  uint64_t off_ns = off_cpu_ns(timeline->now_ns - lane->last_ns, lane->last_cpu_ns, event);
  if (off_ns == 0 || event->kind == EVENT_unpark ||
      timeline_lost_between(timeline, lane->last_ns, timeline->now_ns))
    return;
  spans_add(lane->heap->others,
            (struct span){lane->last_ns, timeline->now_ns, .name = "", .value = off_ns,
                          .lane = lane->index, .kind = SPAN_stalled});
}

static void begin_packet(struct timeline *timeline, struct lane *lane, const struct event *event) {
  struct span packet = lane_span(timeline, lane, SPAN_packet, event->packet_begin.kind);
  packet.detail = timeline_intern(timeline, event->packet_begin.bucket);
  lane->packet = spans_add(lane->heap->packets, packet);
  lane->packet_cpu_ns = event->cpu_ns;
  lane->packets++;
  lane->worked = true;
}

static void end_packet(struct timeline *timeline, struct lane *lane, const struct event *event) {
  struct span *packet = take(lane->heap->packets, &lane->packet);
  if (!packet) return;
  /* Across a loss this may be the end of a later packet, so believe only a short one. */
  if (timeline->now_ns - packet->begin_ns > LONGEST_ACROSS_LOSS_NS &&
      timeline_lost_between(timeline, packet->begin_ns, timeline->now_ns))
    return;
  span_complete(packet, timeline->now_ns);
  packet->value = off_cpu_ns(span_ns(packet), lane->packet_cpu_ns, event);
  lane->packet_ns += span_ns(packet);
  lane->off_cpu_ns += packet->value;
}

/* The thread has moved on, so a call to work that has led to no packet never will. */
static void settle_call(struct lane *lane) {
  lane->heap->futile_wakeups += lane->called && !lane->worked;
  lane->called = false;
}

/* A waker claims its target and only then emits `notify`. So the target's `park` may still be to
 * come, or its `unpark` may already have passed. */
static void notify(struct timeline *timeline, struct lane *waker, const struct event *event) {
  struct heap *heap = waker->heap;
  struct span waking = lane_span(timeline, waker, SPAN_waking, event->notify.reason);
  waking.value = waker->index;
  heap->wakeups += is_call_to_work(&waking);
  if (event->notify.target == 0) {
    g_array_append_val(heap->first_calls, waking);
    return;
  }
  struct lane *target = heap_lane(heap, event->notify.target);
  waking.lane = target->index;
  waking.cut = !target->woke_unseen;
  struct span_handle handle = spans_add(heap->others, waking);
  if (target->woke_unseen)
    target->called = is_call_to_work(&waking);
  else
    target->waking = handle;
  target->woke_unseen = false;
}

static void answer_first_call(struct lane *lane) {
  GArray *calls = lane->heap->first_calls;
  if (lane->waking.number || calls->len == 0) return;
  struct span waking = g_array_index(calls, struct span, calls->len - 1);
  g_array_set_size(calls, calls->len - 1);
  waking.lane = lane->index;
  lane->waking = spans_add(lane->heap->others, waking);
}

static void park(struct timeline *timeline, struct lane *lane, const struct event *event) {
  struct span parked = lane_span(timeline, lane, SPAN_parked, event->park.role);
  lane->role = parked.name;
  lane->parked = spans_add(lane->heap->others, parked);
  lane->packet.number = 0;
  lane->woke_unseen = false;
  lane->worked |= event->park.packets > 0;
  g_hash_table_replace(timeline->sleepers, &lane->thread, lane);
}

static void unpark(struct timeline *timeline, struct lane *lane, const struct event *event) {
  struct heap *heap = lane->heap;
  struct lane *sleeper = g_hash_table_lookup(timeline->sleepers, &lane->thread);
  struct span *parked = sleeper ? take(sleeper->heap->others, &sleeper->parked) : NULL;
  if (parked) span_complete(parked, timeline->now_ns);
  struct span here = lane_span(timeline, lane, SPAN_parked, event->unpark.role);
  lane->role = here.name;
  /* It parked after working for another heap, or before the trace began. */
  if (parked ? sleeper != lane : !sleeper && lane->packets == 0) {
    here.begin_ns = parked ? parked->begin_ns : timeline->from_ns;
    here.cut = !parked;
    spans_add(heap->others, here);
  }
  if (!sleeper) answer_first_call(lane);
  struct span *waking = take(heap->others, &lane->waking);
  if (waking) span_complete(waking, timeline->now_ns);
  lane->called = waking && is_call_to_work(waking);
  lane->worked = false;
  lane->woke_unseen = !waking;
}

static void nest(struct timeline *timeline, struct lane *lane, enum span_kind kind,
                 const char *name, uint64_t value) {
  struct span span = lane_span(timeline, lane, kind, name);
  span.value = value;
  struct span_handle handle = spans_add(lane->heap->others, span);
  g_array_append_val(lane->nest, handle);
}

/* Completes the innermost span of this name, and returns it; or NULL. */
static struct span *unnest(struct timeline *timeline, struct lane *lane, const char *name) {
  name = timeline_intern(timeline, name);
  for (guint i = lane->nest->len; i-- > 0;) {
    struct span *span =
        spans_at(lane->heap->others, g_array_index(lane->nest, struct span_handle, i));
    /* A VM need not repeat the name: it always ends its innermost span. */
    if (span->kind != SPAN_vm && span->name != name) continue;
    span_complete(span, timeline->now_ns);
    g_array_remove_index(lane->nest, i);
    return span;
  }
  return NULL;
}

static void end_ramp(struct timeline *timeline, struct lane *lane, const char *name,
                     uint64_t bytes) {
  struct span *ramp = unnest(timeline, lane, name);
  if (ramp) ramp->value = bytes;
}

static void mark(struct timeline *timeline, struct lane *lane, const char *what, const char *set,
                 uint64_t value) {
  struct span span = lane_span(timeline, lane, SPAN_mark, what);
  span.detail = set ? timeline_intern(timeline, set) : NULL;
  span.value = value;
  span.cut = false;
  spans_add(lane->heap->others, span);
}

void lane_accept(struct timeline *timeline, struct lane *lane, const struct event *event) {
  note_stall(timeline, lane, event);
  lane->last_ns = timeline->now_ns;
  lane->last_cpu_ns = event->cpu_ns;
  switch (event->kind) {
    case EVENT_packet_begin: begin_packet(timeline, lane, event); break;
    case EVENT_packet_end: end_packet(timeline, lane, event); break;
    case EVENT_notify: notify(timeline, lane, event); break;
    case EVENT_steal: mark(timeline, lane, "steal", NULL, event->steal.packets); break;
    case EVENT_park:
      park(timeline, lane, event);
      settle_call(lane);
      break;
    case EVENT_unpark:
      settle_call(lane);
      unpark(timeline, lane, event);
      break;
    case EVENT_context_prepare:
      mark(timeline, lane, "prepare", event->context_prepare.set, event->context_prepare.index);
      break;
    case EVENT_context_release:
      mark(timeline, lane, "release", event->context_release.set, event->context_release.index);
      break;
    case EVENT_context_lease:
      nest(timeline, lane, SPAN_lease, event->context_lease.set, event->context_lease.index);
      break;
    case EVENT_context_return: unnest(timeline, lane, event->context_return.set); break;
    case EVENT_span_begin:
      nest(timeline, lane, SPAN_vm, event->span_begin.name, lane->nest->len);
      break;
    case EVENT_span_end: unnest(timeline, lane, event->span_end.name); break;
    case EVENT_ramp_up_begin: nest(timeline, lane, SPAN_pacing, "ramp-up", 0); break;
    case EVENT_ramp_up_end: end_ramp(timeline, lane, "ramp-up", event->ramp_up_end.bytes); break;
    case EVENT_ramp_down:
      nest(timeline, lane, SPAN_pacing, "ramp-down", 0);
      end_ramp(timeline, lane, "ramp-down", event->ramp_down.bytes);
      break;
    case EVENT_slice_begin: nest(timeline, lane, SPAN_pacing, "marking slice", 0); break;
    case EVENT_slice_end: unnest(timeline, lane, "marking slice"); break;
    default: settle_call(lane);
  }
}

static void stretch(struct span *span, uint64_t end_ns) {
  if (span) span->end_ns = MAX(span->begin_ns, end_ns);
}

void lane_finish(struct timeline *timeline, struct lane *lane, uint64_t end_ns) {
  struct heap *heap = lane->heap;
  settle_call(lane);
  struct span *packet = spans_at(heap->packets, lane->packet);
  if (packet && !timeline_lost_between(timeline, packet->begin_ns, end_ns)) stretch(packet, end_ns);
  stretch(spans_at(heap->others, lane->parked), end_ns);
  stretch(spans_at(heap->others, lane->waking), end_ns);
  FOR_EACH (struct span_handle, handle, lane->nest)
    stretch(spans_at(heap->others, *handle), end_ns);
}
