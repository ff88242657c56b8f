/* Chooses what goes into the page. A browser stays quick with a few hundred thousand boxes, so a
 * large trace gives lanes only around its longest pauses, and crowded stretches are coarsened. */
#include "tools/common/files.h"
#include "tools/page/page.h"
#include "tools/timeline/diagnosis.h"
#include "tools/timeline/summary.h"

extern const struct page_file timeline_scripts[];

enum {
  MAX_BOXES = 200000, /* these two are shared among the heaps */
  MAX_PAUSES = 3000,
  WINDOWS_AT_LEAST = 10, /* one window takes at most this fraction of the boxes */
  WORST_LISTED = 8,
};

/* Time is cut into windows: 2i + 1 is pause i, and the even ones lie between. */
struct window {
  uint64_t end_ns;
  uint64_t grain_ns; /* neighbours that together are shorter than this become one box */
  guint spans;
  bool shown;
};

struct stretch {
  uint64_t from_ns, to_ns;
};

struct box {
  struct span span;
  uint64_t count;
};

struct sheet {
  const struct heap *heap;
  GArray *windows;
  GArray *shown; /* of struct stretch */
  GHashTable *name_numbers;
  json_t *names, *boxes;
};

static struct window *window_at(const struct sheet *sheet, uint64_t time_ns) {
  return &g_array_index(sheet->windows, struct window,
                        FIRST_FROM(sheet->windows, struct window, end_ns, time_ns + 1));
}

static uint64_t window_begin(const struct sheet *sheet, const struct window *window) {
  return window == &g_array_index(sheet->windows, struct window, 0) ? 0 : window[-1].end_ns;
}

static void cut_windows(struct sheet *sheet, uint64_t end_ns) {
  const struct heap *heap = sheet->heap;
  FOR_EACH (struct pause, pause, heap->pauses)
    g_array_append_vals(sheet->windows, (struct window[]){{pause->begin_ns}, {pause->end_ns}}, 2);
  g_array_append_vals(sheet->windows, &(struct window){end_ns + 1}, 1);
  GArray *arrays[] = {heap->packets, heap->buckets, heap->others,
                      heap->vm ? heap->vm->others : NULL, NULL};
  for (GArray **spans = arrays; *spans; spans++)
    FOR_EACH (struct span, span, *spans) window_at(sheet, span->begin_ns)->spans++;
}

static void coarsen_windows(struct sheet *sheet, guint budget) {
  uint64_t total = 0, limit = budget / WINDOWS_AT_LEAST;
  FOR_EACH (struct window, window, sheet->windows) total += window->spans;
  FOR_EACH (struct window, window, sheet->windows) {
    if (total <= budget || window->spans <= limit) continue;
    /* Any two boxes in a row span a grain, and a lane has a few rows that are ever crowded. */
    uint64_t rows = 2 * (uint64_t)sheet->heap->lanes->len;
    window->grain_ns = (window->end_ns - window_begin(sheet, window)) / MAX(limit / rows, 1) + 1;
    window->spans = limit;
  }
}

static void show_windows(struct sheet *sheet, GPtrArray *pauses, guint budget) {
  struct window *windows = &g_array_index(sheet->windows, struct window, 0);
  const struct pause *first = (const struct pause *)(void *)sheet->heap->pauses->data;
  windows->shown = pauses->len == 0;
  for (guint i = 0; i < pauses->len; i++) {
    struct window *before = &windows[2 * ((const struct pause *)pauses->pdata[i] - first)];
    guint cost = 0;
    for (int j = 0; j < 3; j++) cost += before[j].shown ? 0 : before[j].spans;
    if (cost > budget) continue;
    budget -= cost;
    for (int j = 0; j < 3; j++) before[j].shown = true;
  }
  FOR_EACH (struct window, window, sheet->windows) {
    if (!window->shown) continue;
    if (window == windows || !window[-1].shown)
      g_array_append_vals(sheet->shown, &(struct stretch){window_begin(sheet, window)}, 1);
    g_array_index(sheet->shown, struct stretch, sheet->shown->len - 1).to_ns = window->end_ns;
  }
}

/* The longest pauses, and then the longest in each stretch of the trace, so that the chart keeps
 * its outline. */
static GPtrArray *choose_pauses(const struct heap *heap, guint limit) {
  g_autoptr(GPtrArray) all = heap_pauses_by_length(heap);
  if (all->len <= limit) return g_steal_pointer(&all);
  guint stretches = limit / 2;
  bool *represented = g_new0(bool, stretches);
  uint64_t first_ns = g_array_index(heap->pauses, struct pause, 0).begin_ns;
  GPtrArray *chosen = g_ptr_array_new();
  for (guint i = 0; i < all->len; i++) {
    struct pause *pause = all->pdata[i];
    size_t stretch = (pause->begin_ns - first_ns) / ((heap->last_ns - first_ns) / stretches + 1);
    if (i < limit - stretches || !represented[stretch]) g_ptr_array_add(chosen, pause);
    represented[stretch] = true;
  }
  g_free(represented);
  return chosen;
}

static uint64_t name_number(struct sheet *sheet, const char *name) {
  if (!name) return 0;
  json_t *number = g_hash_table_lookup(sheet->name_numbers, name);
  if (!number) {
    number = json_count(json_array_size(sheet->names));
    g_hash_table_insert(sheet->name_numbers, (gpointer)name, number);
    json_array_append_new(sheet->names, json_string(name));
  }
  return (uint64_t)json_integer_value(number);
}

/* page/data.js reads these columns. */
static void write_box(struct sheet *sheet, const struct heap *owner, const struct box *box) {
  const struct span *span = &box->span;
  if (box->count == 0) return;
  const struct lane *waker = span->kind == SPAN_waking ? owner->lanes->pdata[span->value] : NULL;
  uint64_t columns[] = {span->kind,
                        span_lane(owner, span)->thread,
                        span->begin_ns,
                        span_ns(span),
                        name_number(sheet, span->name),
                        name_number(sheet, span->detail),
                        waker ? waker->thread : span->value,
                        span->cut ? 0 : box->count};
  for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
    json_array_append_new(sheet->boxes, json_count(columns[i]));
}

static bool merge(struct box *box, const struct span *span, uint64_t grain_ns) {
  if (box->count == 0 || box->span.cut || span->cut || span->begin_ns < box->span.end_ns ||
      span->end_ns - box->span.begin_ns >= grain_ns)
    return false;
  box->count++;
  box->span.end_ns = span->end_ns;
  if (span->kind == SPAN_packet || span->kind == SPAN_stalled) box->span.value += span->value;
  return true;
}

static void write_boxes(struct sheet *sheet, const struct heap *owner, GArray *spans) {
  size_t rows = (size_t)owner->lanes->len * SPAN_KIND_COUNT;
  g_autofree struct box *growing = g_new0(struct box, rows);
  FOR_EACH (struct span, span, spans) {
    guint next = FIRST_FROM(sheet->shown, struct stretch, to_ns, span->begin_ns + 1);
    if (next == sheet->shown->len ||
        g_array_index(sheet->shown, struct stretch, next).from_ns > span->end_ns)
      continue;
    struct box *box = &growing[span->lane * SPAN_KIND_COUNT + span->kind];
    if (merge(box, span, window_at(sheet, span->begin_ns)->grain_ns)) continue;
    write_box(sheet, owner, box);
    *box = (struct box){*span, 1};
  }
  for (size_t row = 0; row < rows; row++) write_box(sheet, owner, &growing[row]);
}

static json_t *thread_names(const struct heap *heap) {
  json_t *threads = json_array();
  for (guint i = 0; heap && i < heap->lanes->len; i++) {
    const struct lane *lane = heap->lanes->pdata[i];
    json_array_append_new(threads,
                          json_pack("{soss}", "id", json_count(lane->thread), "name", lane->name));
  }
  return threads;
}

static void forget_json(gpointer json) { json_decref(json); }

static json_t *describe_heap(const struct timeline *timeline, const struct heap *heap,
                             guint heaps) {
  g_autoptr(GArray) windows = g_array_new(false, false, sizeof(struct window));
  g_autoptr(GArray) shown = g_array_new(false, false, sizeof(struct stretch));
  g_autoptr(GHashTable) name_numbers = g_hash_table_new_full(NULL, NULL, NULL, forget_json);
  g_autoptr(GPtrArray) chosen = choose_pauses(heap, MAX(MAX_PAUSES / heaps, 2 * WORST_LISTED));
  struct sheet sheet = {heap, windows, shown, name_numbers, json_pack("[s]", ""), json_array()};
  guint budget = MAX(MAX_BOXES / heaps, 1000);
  cut_windows(&sheet, timeline->now_ns);
  coarsen_windows(&sheet, budget);
  show_windows(&sheet, chosen, budget);
  write_boxes(&sheet, heap, heap->packets);
  write_boxes(&sheet, heap, heap->buckets);
  write_boxes(&sheet, heap, heap->others);
  if (heap->vm) write_boxes(&sheet, heap->vm, heap->vm->others);

  json_t *pauses = json_array(), *stretches = json_array();
  for (guint i = 0; i < chosen->len; i++)
    json_array_append_new(pauses, summarise_pause(heap, chosen->pdata[i]));
  FOR_EACH (struct stretch, stretch, shown)
    json_array_append_new(stretches, json_pack("{soso}", "from", json_count(stretch->from_ns), "to",
                                               json_count(stretch->to_ns)));
  return json_pack("{so so so so so}", "pauses", pauses, "shown", stretches, "names", sheet.names,
                   "boxes", sheet.boxes, "vm_threads", thread_names(heap->vm));
}

bool timeline_write_page(const struct timeline *timeline, const char *title, const char *path,
                         GError **error) {
  json_t *summary = timeline_summary(timeline, WORST_LISTED);
  json_t *details = json_array(), *kinds = json_array(), *causes = json_object();
  guint heaps = MAX(json_array_size(json_object_get(summary, "heaps")), 1);
  for (guint i = 0; i < timeline->heaps->len; i++)
    if (heap_is_reported(timeline->heaps->pdata[i]))
      json_array_append_new(details, describe_heap(timeline, timeline->heaps->pdata[i], heaps));
  for (enum span_kind kind = 0; kind < SPAN_KIND_COUNT; kind++)
    json_array_append_new(kinds, json_string(span_kind_names[kind]));
  for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
    json_object_set_new(causes, cause_names[cause], json_string(cause_phrases[cause]));
  json_auto_t *data = json_pack("{so so so so}", "summary", summary, "details", details, "kinds",
                                kinds, "causes", causes);
  return page_write(path, title, timeline_scripts, data, error);
}
