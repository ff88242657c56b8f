/* Writes every span in the Trace Event format, which Perfetto opens. Each heap is a process there,
 * and so are the spans of each VM. Slices on a track must nest, so what may straddle a packet gets
 * a track of its own. */
#include <inttypes.h>

#include "tools/common/files.h"
#include "tools/timeline/diagnosis.h"

struct export {
  FILE *file;
  GHashTable *quoted; /* interned name -> as a JSON string */
  const struct heap *heap;
  unsigned process;
  uint64_t next_id;
};

#define TIME "%" PRIu64 ".%03" PRIu64
#define MICROSECONDS(ns) (ns) / 1000, (ns) % 1000

static char *quote(const char *text) {
  json_auto_t *string = json_string(text);
  return json_dumps(string, JSON_ENCODE_ANY);
}

static const char *quoted(struct export *export, const char *name) {
  char *json = g_hash_table_lookup(export->quoted, name);
  if (!json) g_hash_table_insert(export->quoted, (gpointer)name, json = quote(name));
  return json;
}

/* Writes an event but for its closing brace. */
static void begin(struct export *export, const char *phase, const char *category, const char *name,
                  uint32_t thread, uint64_t time_ns) {
  fprintf(export->file,
          ",\n{\"ph\":\"%s\",\"cat\":\"%s\",\"name\":%s,\"pid\":%u,\"tid\":%" PRIu32
          ",\"ts\":" TIME,
          phase, category, quoted(export, name), export->process, thread, MICROSECONDS(time_ns));
}

/* `arguments` is the inside of a JSON object. */
static void slice(struct export *export, const char *category, const char *name, uint32_t thread,
                  uint64_t begin_ns, uint64_t length_ns, const char *arguments) {
  begin(export, "X", category, name, thread, begin_ns);
  fprintf(export->file, ",\"dur\":" TIME ",\"args\":{%s}}", MICROSECONDS(length_ns), arguments);
}

/* A slice that belongs to the heap. Perfetto lays these out by name, and they may overlap. */
static void async_slice(struct export *export, const char *category, const char *name,
                        uint32_t thread, uint64_t begin_ns, uint64_t end_ns,
                        const char *arguments) {
  for (int end = 0; end < 2; end++) {
    begin(export, end ? "e" : "b", category, name, thread, end ? end_ns : begin_ns);
    fprintf(export->file, ",\"id2\":{\"local\":\"0x%" PRIx64 "\"},\"args\":{%s}}", export->next_id,
            end ? "" : arguments);
  }
  export->next_id++;
}

/* Flows bind to slices, so both ends of an arrow are slices of no length. */
static void arrow_end(struct export *export, const char *phase, const char *name, uint32_t thread,
                      uint64_t time_ns, const char *arguments) {
  slice(export, "wake", name, thread, time_ns, 0, arguments);
  begin(export, phase, "wake", "wake", thread, time_ns);
  fprintf(export->file, ",\"id\":%" PRIu64 ",\"bp\":\"e\"}", export->next_id);
}

static void write_span(struct export *export, const struct span *span) {
  uint32_t thread = span_lane(export->heap, span)->thread;
  const char *kind = span_kind_names[span->kind];
  g_autofree char *arguments = NULL;
  switch (span->kind) {
    case SPAN_packet:
      arguments = g_strdup_printf("\"bucket\":%s,\"off_cpu_ns\":%" PRIu64,
                                  quoted(export, span->detail), span->value);
      slice(export, kind, span->name, thread, span->begin_ns, span_ns(span), arguments);
      break;
    case SPAN_stalled:
    case SPAN_parked: slice(export, kind, kind, thread, span->begin_ns, span_ns(span), ""); break;
    case SPAN_mark: slice(export, kind, span->name, thread, span->begin_ns, 0, ""); break;
    case SPAN_waking:
      if (span->cut) break;
      arguments = g_strdup_printf("\"reason\":%s", quoted(export, span->name));
      const struct lane *waker = export->heap->lanes->pdata[span->value];
      arrow_end(export, "s", "notify", waker->thread, span->begin_ns, arguments);
      arrow_end(export, "f", "unpark", thread, span->end_ns, arguments);
      export->next_id++;
      break;
    default:
      arguments = g_strdup_printf("\"thread\":%" PRIu32, thread);
      async_slice(export, kind, span->name, thread, span->begin_ns, span->end_ns, arguments);
  }
}

/* For events of the whole heap. Perfetto makes a thread of every id that it meets. */
static uint32_t any_thread(const struct export *export) {
  return ((const struct lane *)export->heap->lanes->pdata[0])->thread;
}

static void write_name(struct export *export, const char *what, uint32_t thread, const char *name) {
  begin(export, "M", "", what, thread, 0);
  g_autofree char *json = quote(name);
  fprintf(export->file, ",\"args\":{\"name\":%s}}", json);
}

static void write_pause(struct export *export, const struct pause *pause) {
  struct diagnosis diagnosis = diagnose(export->heap, pause);
  g_autofree char *sentence = diagnosis_sentence(export->heap, pause, &diagnosis);
  g_autofree char *json = quote(sentence);
  g_autofree char *arguments = g_strconcat("\"diagnosis\":", json, NULL);
  async_slice(export, "pause", export->heap->has_rounds ? "round" : "pause", any_thread(export),
              pause->begin_ns, pause->end_ns, arguments);
}

static void write_sizes(struct export *export, uint64_t time_ns, uint64_t used_bytes) {
  begin(export, "C", "heap", "heap", any_thread(export), time_ns);
  fprintf(export->file, ",\"args\":{\"used bytes\":%" PRIu64 "}}", used_bytes);
}

static void write_heap(struct export *export) {
  const struct heap *heap = export->heap;
  g_autoptr(GString) title = g_string_new(NULL);
  g_string_printf(title, "process %" PRIu32 ", ", heap_process(heap));
  if (heap_number(heap) == 0)
    g_string_append(title, "the VM's spans");
  else
    g_string_append_printf(title, "heap %" PRIu32, heap_number(heap));
  write_name(export, "process_name", any_thread(export), title->str);
  for (guint i = 0; i < heap->lanes->len; i++) {
    const struct lane *lane = heap->lanes->pdata[i];
    write_name(export, "thread_name", lane->thread, lane->name);
  }
  FOR_EACH (struct pause, pause, heap->pauses) write_pause(export, pause);
  FOR_EACH (struct collection, collection, heap->collections) {
    write_sizes(export, collection->begin_ns, collection->used_before);
    if (collection->ended) write_sizes(export, collection->end_ns, collection->used_after);
  }
  FOR_EACH (struct span, span, heap->buckets) write_span(export, span);
  FOR_EACH (struct span, span, heap->packets) write_span(export, span);
  FOR_EACH (struct span, span, heap->others) write_span(export, span);
}

static void write_losses(struct export *export, GArray *losses) {
  FOR_EACH (struct loss, loss, losses)
    async_slice(export, "lost", "events lost", any_thread(export), loss->from_ns, loss->to_ns, "");
}

bool timeline_write_perfetto(const struct timeline *timeline, const char *path, GError **error) {
  FILE *file = create_file(path, error);
  if (!file) return false;
  g_autoptr(GHashTable) names = g_hash_table_new_full(NULL, NULL, NULL, free);
  struct export export = {file, names, .next_id = 1};
  /* Every event is written after a comma, so the list starts with one that says nothing. */
  fputs(
      "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
      "{\"ph\":\"M\",\"name\":\"process_sort_index\",\"pid\":1,\"args\":{\"sort_index\":0}}",
      file);
  for (guint i = 0; i < timeline->heaps->len; i++) {
    export.heap = timeline->heaps->pdata[i];
    export.process++;
    write_heap(&export);
    if (i == 0) write_losses(&export, timeline->losses);
  }
  fputs("\n]}\n", file);
  return close_file(file, path, error);
}
