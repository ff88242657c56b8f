#include "tools/timeline/model.h"

#define SPAN_NAME(name) #name,
const char *const span_kind_names[SPAN_KIND_COUNT] = {SPAN_KINDS(SPAN_NAME)};

static GArray *array_of(size_t element_bytes) { return g_array_new(false, false, element_bytes); }

static void lane_destroy(gpointer lane) {
  g_array_unref(((struct lane *)lane)->nest);
  g_free(lane);
}

struct lane *heap_lane(struct heap *heap, uint64_t thread) {
  uint32_t id = (uint32_t)thread;
  struct lane *lane = g_hash_table_lookup(heap->lane_of_thread, &id);
  if (lane) return lane;
  lane = g_new(struct lane, 1);
  *lane = (struct lane){heap, heap->lanes->len, id, .thread_name = "thread",
                        .nest = array_of(sizeof(struct span_handle))};
  g_ptr_array_add(heap->lanes, lane);
  g_hash_table_insert(heap->lane_of_thread, &lane->thread, lane);
  return lane;
}

struct heap *heap_create(uint64_t source) {
  struct heap *heap = g_new(struct heap, 1);
  *heap = (struct heap){
      .source = source,
      .lanes = g_ptr_array_new_with_free_func(lane_destroy),
      .lane_of_thread = g_hash_table_new(g_int_hash, g_int_equal),
      .packets = array_of(sizeof(struct span)),
      .buckets = array_of(sizeof(struct span)),
      .others = array_of(sizeof(struct span)),
      .pauses = array_of(sizeof(struct pause)),
      .collections = array_of(sizeof(struct collection)),
      .first_calls = array_of(sizeof(struct span)),
      .open_buckets = array_of(sizeof(struct span_handle)),
  };
  return heap;
}

static void heap_destroy(struct heap *heap) {
  GArray *arrays[] = {heap->packets,     heap->buckets,      heap->others,     heap->pauses,
                      heap->collections, heap->open_buckets, heap->first_calls};
  for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++) g_array_unref(arrays[i]);
  g_hash_table_unref(heap->lane_of_thread);
  g_ptr_array_unref(heap->lanes);
  g_free(heap);
}

struct pause *heap_open_pause(const struct heap *heap) {
  struct pause *pause = LAST(struct pause, heap->pauses);
  return pause && pause->unfinished ? pause : NULL;
}

/* Nobody knows how long an unfinished pause went on, so it counts as the longest. */
static uint64_t rank(gconstpointer element) {
  const struct pause *pause = *(struct pause *const *)element;
  return pause->unfinished ? UINT64_MAX : pause_ns(pause);
}

static gint longest_first(gconstpointer a, gconstpointer b) {
  return (rank(a) < rank(b)) - (rank(a) > rank(b));
}

GPtrArray *heap_pauses_by_length(const struct heap *heap) {
  GPtrArray *pauses = g_ptr_array_sized_new(heap->pauses->len);
  FOR_EACH (struct pause, pause, heap->pauses) g_ptr_array_add(pauses, pause);
  g_ptr_array_sort(pauses, longest_first);
  return pauses;
}

struct timeline *timeline_create(void) {
  struct timeline *timeline = g_new(struct timeline, 1);
  *timeline = (struct timeline){
      .heaps = g_ptr_array_new(),
      .losses = array_of(sizeof(struct loss)),
      .to_ns = UINT64_MAX,
      .heap_of_source = g_hash_table_new(g_int64_hash, g_int64_equal),
      .names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
      .sleepers = g_hash_table_new(g_int_hash, g_int_equal),
  };
  return timeline;
}

void timeline_destroy(struct timeline *timeline) {
  if (!timeline) return;
  g_hash_table_unref(timeline->heap_of_source);
  g_hash_table_unref(timeline->sleepers);
  g_hash_table_unref(timeline->names);
  for (guint i = 0; i < timeline->heaps->len; i++) heap_destroy(timeline->heaps->pdata[i]);
  g_ptr_array_unref(timeline->heaps);
  g_array_unref(timeline->losses);
  g_free(timeline);
}

const char *timeline_intern(struct timeline *timeline, const char *text) {
  if (!text) text = "";
  char *name = g_hash_table_lookup(timeline->names, text);
  if (name) return name;
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  name = g_hash_table_lookup(timeline->names, valid);
  if (!name) g_hash_table_add(timeline->names, name = g_steal_pointer(&valid));
  return name;
}

bool timeline_lost_between(const struct timeline *timeline, uint64_t from_ns, uint64_t to_ns) {
  guint index = FIRST_FROM(timeline->losses, struct loss, to_ns, from_ns);
  return index < timeline->losses->len &&
         g_array_index(timeline->losses, struct loss, index).from_ns <= to_ns;
}

struct span_handle spans_add(GArray *spans, struct span span) {
  g_array_append_val(spans, span);
  return (struct span_handle){spans->len};
}

struct span *spans_at(GArray *spans, struct span_handle handle) {
  return handle.number ? &g_array_index(spans, struct span, handle.number - 1) : NULL;
}

guint first_from(GArray *array, size_t offset, uint64_t time_ns) {
  size_t stride = g_array_get_element_size(array);
  guint low = 0, high = array->len;
  while (low < high) {
    guint middle = low + (high - low) / 2;
    if (*(const uint64_t *)(const void *)(array->data + middle * stride + offset) >= time_ns)
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}
