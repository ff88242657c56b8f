#include "tools/timeline/summary.h"

#include "tools/common/files.h"
#include "tools/common/text.h"
#include "tools/timeline/diagnosis.h"

enum { MAX_LOSSES_LISTED = 1000 };

static void set(json_t *object, const char *key, uint64_t value) {
  json_object_set_new(object, key, json_count(value));
}

static double ratio(uint64_t part, uint64_t whole) {
  return whole ? (double)part / (double)whole : 0;
}

/* ---- Distributions ---- */

static GArray *samples_create(void) { return g_array_new(false, false, sizeof(uint64_t)); }
static void sample(GArray *samples, uint64_t ns) { g_array_append_val(samples, ns); }

static gint ascending(gconstpointer a, gconstpointer b) {
  return (*(const uint64_t *)a > *(const uint64_t *)b) -
         (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* By nearest rank, so each percentile is a value that occurred. Frees the samples. */
static json_t *distribution(GArray *samples) {
  static const struct {
    const char *key;
    uint64_t percent;
  } ranks[] = {{"p50_ns", 50}, {"p90_ns", 90}, {"p99_ns", 99}, {"max_ns", 100}};
  g_array_sort(samples, ascending);
  uint64_t total_ns = 0;
  FOR_EACH (uint64_t, ns, samples) total_ns += *ns;
  json_t *result = json_object();
  set(result, "count", samples->len);
  set(result, "total_ns", total_ns);
  for (size_t i = 0; i < G_N_ELEMENTS(ranks); i++) {
    uint64_t rank = (ranks[i].percent * samples->len + 99) / 100;
    set(result, ranks[i].key, rank ? g_array_index(samples, uint64_t, rank - 1) : 0);
  }
  g_array_unref(samples);
  return result;
}

/* ---- Time by name ---- */

struct total {
  const char *name;
  uint64_t count, total_ns, max_ns, off_cpu_ns;
};

static gint largest_first(gconstpointer a, gconstpointer b) {
  const struct total *left = *(struct total *const *)a, *right = *(struct total *const *)b;
  return ascending(&right->total_ns, &left->total_ns);
}

static json_t *totals_by_name(GArray *spans, enum span_kind kind) {
  g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
  g_autoptr(GPtrArray) totals = g_ptr_array_new_with_free_func(g_free);
  FOR_EACH (struct span, span, spans) {
    if (span->kind != kind) continue;
    struct total *total = g_hash_table_lookup(by_name, span->name);
    if (!total) {
      total = g_memdup2(&(struct total){span->name}, sizeof *total);
      g_hash_table_insert(by_name, (gpointer)span->name, total);
      g_ptr_array_add(totals, total);
    }
    total->count++;
    total->total_ns += span_ns(span);
    total->max_ns = MAX(total->max_ns, span_ns(span));
    if (kind == SPAN_packet) total->off_cpu_ns += span->value;
  }
  g_ptr_array_sort(totals, largest_first);
  json_t *rows = json_array();
  for (guint i = 0; i < totals->len; i++) {
    const struct total *total = totals->pdata[i];
    json_t *row = json_pack("{ss}", "name", total->name);
    set(row, "count", total->count);
    set(row, "total_ns", total->total_ns);
    set(row, "max_ns", total->max_ns);
    if (kind == SPAN_packet) set(row, "off_cpu_ns", total->off_cpu_ns);
    json_array_append_new(rows, row);
  }
  return rows;
}

/* ---- Pauses ---- */

static json_t *shares_to_json(const uint64_t shares_ns[CAUSE_COUNT]) {
  json_t *shares = json_object();
  for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
    set(shares, cause_names[cause], shares_ns[cause]);
  return shares;
}

static json_t *collection_to_json(const struct collection *collection) {
  json_t *result = json_pack("{sossss}", "number", json_count(collection->number), "kind",
                             collection->kind, "cause", collection->cause);
  set(result, "used_before_bytes", collection->used_before);
  if (collection->ended) {
    set(result, "used_after_bytes", collection->used_after);
    set(result, "live_bytes", collection->live_bytes);
    set(result, "heap_bytes", collection->heap_bytes);
  }
  if (collection->next_kind) {
    json_object_set_new(result, "next_kind", json_string(collection->next_kind));
    set(result, "next_after_bytes", collection->budget_bytes);
  }
  return result;
}

/* Those under way in the pause: a concurrent collection begins in one and ends in another. */
static json_t *collections_in(const struct heap *heap, const struct pause *pause) {
  json_t *collections = json_array();
  for (guint i = FIRST_FROM(heap->collections, struct collection, end_ns, pause->begin_ns);
       i < heap->collections->len; i++) {
    const struct collection *collection = &g_array_index(heap->collections, struct collection, i);
    if (collection->begin_ns > pause->end_ns) break;
    json_array_append_new(collections, collection_to_json(collection));
  }
  return collections;
}

json_t *summarise_pause(const struct heap *heap, const struct pause *pause) {
  struct diagnosis diagnosis = diagnose(heap, pause);
  g_autofree char *sentence = diagnosis_sentence(heap, pause, &diagnosis);
  json_t *result = json_object();
  set(result, "number", pause - &g_array_index(heap->pauses, struct pause, 0) + 1);
  set(result, "at_ns", pause->begin_ns);
  set(result, "duration_ns", pause_ns(pause));
  json_object_update_new(
      result,
      json_pack("{sssssosbsbso}", "waited_for", cause_names[diagnosis.cause], "diagnosis", sentence,
                "shares_ns", shares_to_json(diagnosis.shares_ns), "incomplete", pause->incomplete,
                "unfinished", pause->unfinished, "collections", collections_in(heap, pause)));
  if (pause->purpose) json_object_set_new(result, "purpose", json_string(pause->purpose));
  return result;
}

static json_t *worst_pauses(const struct heap *heap, unsigned count) {
  g_autoptr(GPtrArray) pauses = heap_pauses_by_length(heap);
  json_t *worst = json_array();
  for (guint i = 0; i < MIN(count, pauses->len); i++)
    json_array_append_new(worst, summarise_pause(heap, pauses->pdata[i]));
  return worst;
}

static json_t *safepoints(const struct heap *heap) {
  GArray *waits = samples_create();
  const struct pause *slowest = NULL;
  FOR_EACH (struct pause, pause, heap->pauses) {
    uint64_t wait_ns = pause->stopped_ns - pause->begin_ns;
    sample(waits, wait_ns);
    if (pause->last_mutator && (!slowest || wait_ns > slowest->stopped_ns - slowest->begin_ns))
      slowest = pause;
  }
  json_t *result = distribution(waits);
  json_object_set_new(result, "slowest_thread",
                      slowest ? json_string(slowest->last_mutator->name) : json_null());
  return result;
}

static json_t *pause_totals(const struct heap *heap) {
  GArray *lengths = samples_create();
  uint64_t shares_ns[CAUSE_COUNT] = {0}, paused_ns = 0, packet_ns = 0, worker_ns = 0;
  FOR_EACH (struct pause, pause, heap->pauses) {
    struct diagnosis diagnosis = diagnose(heap, pause);
    sample(lengths, pause_ns(pause));
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
      shares_ns[cause] += diagnosis.shares_ns[cause];
    paused_ns += pause_ns(pause);
    packet_ns += diagnosis.packet_ns;
    worker_ns += pause_ns(pause) * MAX(diagnosis.workers, 1);
  }
  return json_pack("{sososfsf}", "pauses", distribution(lengths), "shares_ns",
                   shares_to_json(shares_ns), "utilisation", ratio(packet_ns, worker_ns),
                   "parallelism", ratio(packet_ns, paused_ns));
}

/* ---- Threads ---- */

static json_t *wakeups(const struct heap *heap) {
  GArray *latencies = samples_create();
  FOR_EACH (struct span, span, heap->others)
    if (is_call_to_work(span) && !span->cut) sample(latencies, span_ns(span));
  return json_pack("{sososo}", "count", json_count(heap->wakeups), "futile",
                   json_count(heap->futile_wakeups), "latency", distribution(latencies));
}

static json_t *threads(const struct heap *heap) {
  json_t *rows = json_array();
  for (guint i = 0; i < heap->lanes->len; i++) {
    const struct lane *lane = heap->lanes->pdata[i];
    const char *role = lane->mutator_name ? "mutator" : lane->role ? lane->role : "thread";
    json_t *row = json_pack("{ssss}", "name", lane->name, "role", role);
    set(row, "id", lane->thread);
    set(row, "packets", lane->packets);
    set(row, "packet_ns", lane->packet_ns);
    set(row, "off_cpu_ns", lane->off_cpu_ns);
    json_array_append_new(rows, row);
  }
  return rows;
}

/* ---- The whole ---- */

/* All the heaps of a process share them, so `known` keeps each VM's. */
static json_t *vm_spans(const struct heap *heap, GHashTable *known) {
  const struct heap *vm = heap->vm ? heap->vm : heap;
  json_t *totals = g_hash_table_lookup(known, vm);
  if (totals) return json_incref(totals);
  totals = totals_by_name(vm->others, SPAN_vm);
  g_hash_table_insert(known, (gpointer)vm, totals);
  return totals;
}

static json_t *summarise_heap(const struct heap *heap, json_t *spans, unsigned worst) {
  json_t *result = json_object(), *counts = json_object();
  set(result, "process", heap_process(heap));
  set(result, "heap", heap_number(heap));
  json_object_set_new(result, "unit", json_string(heap->has_rounds ? "round" : "pause"));
  for (enum event_kind kind = 0; kind < EVENT_KINDS; kind++)
    set(counts, event_types[kind].name, heap->counts[kind]);
  json_object_update_new(result, pause_totals(heap));
  json_t *pacing = totals_by_name(heap->others, SPAN_marking);
  json_auto_t *by_mutators = totals_by_name(heap->others, SPAN_pacing);
  json_array_extend(pacing, by_mutators);
  json_object_set_new(result, "pacing", pacing);
  json_object_update_new(
      result,
      json_pack("{so so so so so so so so}", "safepoint", safepoints(heap), "wakeups",
                wakeups(heap), "buckets", totals_by_name(heap->buckets, SPAN_bucket), "packets",
                totals_by_name(heap->packets, SPAN_packet), "spans", spans, "threads",
                threads(heap), "worst", worst_pauses(heap, worst), "event_counts", counts));
  return result;
}

static json_t *summarise_losses(const struct timeline *timeline) {
  uint64_t events = 0, lost_ns = 0;
  json_t *stretches = json_array();
  FOR_EACH (struct loss, loss, timeline->losses) {
    events += loss->events;
    lost_ns += loss->to_ns - loss->from_ns;
    if (json_array_size(stretches) < MAX_LOSSES_LISTED)
      json_array_append_new(stretches, json_pack("{soso}", "from_ns", json_count(loss->from_ns),
                                                 "to_ns", json_count(loss->to_ns)));
  }
  json_t *warning = json_null();
  if (events > 0)
    warning = json_sprintf(
        "The tracer lost at least %s events, within %s of the trace. Counts and totals are too "
        "low. Record with larger buffers.",
        format_count(events).text, format_duration(lost_ns).text);
  else if (timeline->losses->len > 0)
    warning = json_sprintf(
        "Events are missing from %s of the trace, as when a snapshot's buffers have wrapped. "
        "Counts and totals are too low.",
        format_duration(lost_ns).text);
  return json_pack("{sososo}", "events", json_count(events), "stretches", stretches, "warning",
                   warning);
}

json_t *timeline_summary(const struct timeline *timeline, unsigned worst) {
  json_t *heaps = json_array();
  g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
  for (guint i = 0; i < timeline->heaps->len; i++) {
    const struct heap *heap = timeline->heaps->pdata[i];
    if (heap_is_reported(heap))
      json_array_append_new(heaps, summarise_heap(heap, vm_spans(heap, known), worst));
  }
  return json_pack("{sososososo}", "events", json_count(timeline->events), "from_ns",
                   json_count(timeline->from_ns), "duration_ns",
                   json_count(timeline->now_ns - MIN(timeline->now_ns, timeline->from_ns)), "lost",
                   summarise_losses(timeline), "heaps", heaps);
}
