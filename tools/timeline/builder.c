/* The timeline's sink. Keeps what concerns a whole heap, and hands the rest to a lane. */
#include "tools/timeline/lanes.h"

static struct pause *begin_pause(struct heap *heap, uint64_t begin_ns) {
  /* A pause whose resume was lost has no known length. */
  if (heap_open_pause(heap)) g_array_set_size(heap->pauses, heap->pauses->len - 1);
  const struct pause *last = LAST(struct pause, heap->pauses);
  if (last) begin_ns = MAX(begin_ns, last->end_ns);
  struct pause pause = {begin_ns, begin_ns, begin_ns, .first_other = heap->others->len,
                        .unfinished = true};
  g_array_append_val(heap->pauses, pause);
  return heap_open_pause(heap);
}

static void arrive(struct timeline *timeline, struct lane *lane, const char *name) {
  struct span stopping = lane_span(timeline, lane, SPAN_stopping, name);
  if (*stopping.name) lane->mutator_name = stopping.name;
  struct pause *pause = heap_open_pause(lane->heap);
  if (!pause) return;
  pause->stopped_ns = timeline->now_ns;
  pause->last_mutator = lane;
  stopping.begin_ns = pause->begin_ns;
  stopping.cut = false;
  spans_add(lane->heap->others, stopping);
}

static void begin_marking(struct timeline *timeline, struct lane *lane, uint64_t number) {
  struct span marking = lane_span(timeline, lane, SPAN_marking, "concurrent marking");
  marking.value = number;
  lane->heap->marking = spans_add(lane->heap->others, marking);
  struct pause *pause = heap_open_pause(lane->heap);
  if (!pause) return;
  pause->purpose = "the snapshot that begins concurrent marking";
  pause->stopping = false;
}

/* Of a whole pause that has no snapshot. Only a fork's does not report its length. */
static const char *purpose_of(const struct heap *heap, const struct pause *pause,
                              uint64_t length_ns) {
  const struct collection *last = LAST(struct collection, heap->collections);
  if (last && last->end_ns >= pause->begin_ns) return NULL;
  if (length_ns == 0) return "a fork";
  return heap->marking.number ? "a try at ending concurrent marking, which goes on" : NULL;
}

static void resume(struct timeline *timeline, struct heap *heap, uint64_t length_ns) {
  uint64_t now = timeline->now_ns, begin_ns = now - MIN(now, length_ns);
  struct pause *pause = heap_open_pause(heap);
  /* After a loss, the open pause may be an earlier one. */
  bool stale = pause && length_ns > 0 && 2 * length_ns < now - pause->begin_ns &&
               timeline_lost_between(timeline, pause->begin_ns, now);
  if (!pause || stale) {
    pause = begin_pause(heap, begin_ns);
    pause->incomplete = true;
  } else if (!pause->purpose) {
    pause->purpose = purpose_of(heap, pause, length_ns);
  }
  pause->end_ns = now;
  pause->stopping = false;
  pause->unfinished = false;
}

static void begin_collection(struct timeline *timeline, struct heap *heap,
                             const struct event *event) {
  struct collection collection = {
      .number = event->collection_begin.number,
      .begin_ns = timeline->now_ns,
      .end_ns = timeline->now_ns,
      .cause = timeline_intern(timeline, event->collection_begin.cause),
      .kind = timeline_intern(timeline, event->collection_begin.kind),
      .used_before = event->collection_begin.used_bytes,
  };
  g_array_append_val(heap->collections, collection);
  struct span *marking = spans_at(heap->others, heap->marking);
  if (marking && marking->value == collection.number) span_complete(marking, timeline->now_ns);
  heap->marking.number = 0;
  if (heap_open_pause(heap)) heap_open_pause(heap)->stopping = false;
}

static void end_collection(struct timeline *timeline, struct heap *heap,
                           const struct event *event) {
  struct collection *collection = LAST(struct collection, heap->collections);
  if (!collection || collection->number != event->collection_end.number) return;
  collection->end_ns = timeline->now_ns;
  collection->live_bytes = event->collection_end.live_bytes;
  collection->used_after = event->collection_end.used_bytes;
  collection->heap_bytes = event->collection_end.heap_bytes;
  collection->ended = true;
}

static void pace(struct timeline *timeline, struct heap *heap, const struct event *event) {
  struct collection *collection = LAST(struct collection, heap->collections);
  if (!collection) return;
  collection->next_kind = timeline_intern(timeline, event->pacing.kind);
  collection->budget_bytes = event->pacing.budget_bytes;
}

/* Takes the bucket of this name off the list of open ones. */
static struct span *take_open_bucket(struct heap *heap, const char *name) {
  for (guint i = 0; i < heap->open_buckets->len; i++) {
    struct span *bucket =
        spans_at(heap->buckets, g_array_index(heap->open_buckets, struct span_handle, i));
    if (bucket->name != name) continue;
    g_array_remove_index_fast(heap->open_buckets, i);
    return bucket;
  }
  return NULL;
}

static void open_bucket(struct timeline *timeline, struct lane *lane, const char *name) {
  struct span bucket = lane_span(timeline, lane, SPAN_bucket, name);
  take_open_bucket(lane->heap, bucket.name); /* in case its draining was lost */
  struct span_handle handle = spans_add(lane->heap->buckets, bucket);
  g_array_append_val(lane->heap->open_buckets, handle);
}

static void drain_bucket(struct timeline *timeline, struct heap *heap, const char *name) {
  struct span *bucket = take_open_bucket(heap, timeline_intern(timeline, name));
  if (bucket) span_complete(bucket, timeline->now_ns);
}

static struct lane *lane_of(struct timeline *timeline, const struct event *event) {
  struct heap *heap = g_hash_table_lookup(timeline->heap_of_source, &event->source);
  if (!heap) {
    heap = heap_create(event->source);
    g_ptr_array_add(timeline->heaps, heap);
    g_hash_table_insert(timeline->heap_of_source, &heap->source, heap);
  }
  struct lane *lane = heap_lane(heap, event->thread);
  const char *name = event->thread_name;
  if (name && *name && !g_str_equal(name, lane->thread_name))
    lane->thread_name = timeline_intern(timeline, name);
  return lane;
}

static uint64_t since_origin(struct timeline *timeline, uint64_t time_ns) {
  if (!timeline->started) timeline->origin_ns = time_ns;
  timeline->started = true;
  return time_ns - MIN(time_ns, timeline->origin_ns);
}

static void accept(struct event_sink *sink, const struct event *event) {
  struct timeline *timeline = (struct timeline *)sink;
  uint64_t time_ns = since_origin(timeline, event->time_ns);
  if (time_ns < timeline->from_ns || time_ns > timeline->to_ns) return;
  timeline->now_ns = MAX(timeline->now_ns, time_ns);
  timeline->events++;
  struct lane *lane = lane_of(timeline, event);
  struct heap *heap = lane->heap;
  heap->last_ns = timeline->now_ns;
  heap->counts[event->kind]++;
  lane_accept(timeline, lane, event);
  switch (event->kind) {
    case EVENT_stop_request:
      begin_pause(heap, timeline->now_ns)->stopping = event->stop_request.awaited > 0;
      if (event->stop_request.name && *event->stop_request.name)
        lane->mutator_name = timeline_intern(timeline, event->stop_request.name);
      break;
    case EVENT_mutator_arrive: arrive(timeline, lane, event->mutator_arrive.name); break;
    case EVENT_resume: resume(timeline, heap, event->resume.pause_ns); break;
    case EVENT_collection_begin: begin_collection(timeline, heap, event); break;
    case EVENT_collection_end: end_collection(timeline, heap, event); break;
    case EVENT_marking_begin: begin_marking(timeline, lane, event->marking_begin.number); break;
    case EVENT_pacing: pace(timeline, heap, event); break;
    case EVENT_bucket_open: open_bucket(timeline, lane, event->bucket_open.bucket); break;
    case EVENT_bucket_drained: drain_bucket(timeline, heap, event->bucket_drained.bucket); break;
    default: break;
  }
}

static void lose(struct event_sink *sink, struct loss loss) {
  struct timeline *timeline = (struct timeline *)sink;
  loss.from_ns = since_origin(timeline, loss.from_ns);
  loss.to_ns = since_origin(timeline, loss.to_ns);
  if (loss.to_ns < timeline->from_ns || loss.from_ns > timeline->to_ns) return;
  for (struct loss *last;
       (last = LAST(struct loss, timeline->losses)) && last->to_ns >= loss.from_ns;) {
    loss = (struct loss){MIN(loss.from_ns, last->from_ns), MAX(loss.to_ns, last->to_ns),
                         loss.events + last->events};
    g_array_set_size(timeline->losses, timeline->losses->len - 1);
  }
  g_array_append_val(timeline->losses, loss);
}

struct event_sink *timeline_sink(struct timeline *timeline) {
  timeline->sink = (struct event_sink){accept, lose};
  return &timeline->sink;
}

void timeline_limit(struct timeline *timeline, uint64_t from_ns, uint64_t to_ns) {
  timeline->from_ns = from_ns;
  timeline->to_ns = to_ns;
}

/* A round opens each bucket once, so a bucket that opens again begins the next. */
static void find_rounds(struct heap *heap) {
  g_autoptr(GHashTable) opened = g_hash_table_new(NULL, NULL);
  FOR_EACH (struct span, bucket, heap->buckets) {
    if (heap->pauses->len == 0 || g_hash_table_contains(opened, bucket->name)) {
      g_hash_table_remove_all(opened);
      begin_pause(heap, bucket->begin_ns)->unfinished = false;
    }
    g_hash_table_add(opened, (gpointer)bucket->name);
    struct pause *round = &g_array_index(heap->pauses, struct pause, heap->pauses->len - 1);
    round->end_ns = MAX(round->end_ns, bucket->end_ns);
    round->incomplete |= bucket->cut;
  }
  heap->has_rounds = true;
}

static void name_lanes(struct timeline *timeline, struct heap *heap) {
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) shared = g_hash_table_new(NULL, NULL);
  for (guint i = 0; i < heap->lanes->len; i++) {
    struct lane *lane = heap->lanes->pdata[i];
    lane->name = lane->mutator_name ? lane->mutator_name : lane->thread_name;
    if (!g_hash_table_add(seen, (gpointer)lane->name))
      g_hash_table_add(shared, (gpointer)lane->name);
  }
  for (guint i = 0; i < heap->lanes->len; i++) {
    struct lane *lane = heap->lanes->pdata[i];
    if (!g_hash_table_contains(shared, lane->name)) continue;
    g_autofree char *name = g_strdup_printf("%s %u", lane->name, lane->thread);
    lane->name = timeline_intern(timeline, name);
  }
}

static void finish_heap(struct timeline *timeline, struct heap *heap) {
  struct pause *pause = heap_open_pause(heap);
  /* A heap cannot be destroyed in a pause, so that lasted as long as its process. */
  uint64_t end_ns = pause || heap_number(heap) == 0 ? timeline->now_ns : heap->last_ns;
  if (pause) pause->end_ns = end_ns;
  if (pause && pause->stopping) pause->stopped_ns = end_ns;
  if (heap->marking.number) spans_at(heap->others, heap->marking)->end_ns = end_ns;
  FOR_EACH (struct span_handle, bucket, heap->open_buckets)
    spans_at(heap->buckets, *bucket)->end_ns = end_ns;
  for (guint i = 0; i < heap->lanes->len; i++) lane_finish(timeline, heap->lanes->pdata[i], end_ns);
  if (heap->pauses->len == 0 && heap->buckets->len > 0) find_rounds(heap);
  FOR_EACH (struct pause, each, heap->pauses)
    each->incomplete |= timeline_lost_between(timeline, each->begin_ns, each->end_ns);
  name_lanes(timeline, heap);
  uint64_t vm_source = (uint64_t)heap_process(heap) << 32;
  struct heap *vm = g_hash_table_lookup(timeline->heap_of_source, &vm_source);
  if (!vm || vm == heap) return;
  heap->vm = vm;
  vm->is_vm_of_a_heap = true;
}

void timeline_finish(struct timeline *timeline) {
  for (guint i = 0; i < timeline->heaps->len; i++) finish_heap(timeline, timeline->heaps->pdata[i]);
}
