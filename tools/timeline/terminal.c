/* The summary as text. It is printed from the JSON, so the two cannot disagree. */
#include <inttypes.h>

#include "tools/common/text.h"
#include "tools/timeline/diagnosis.h"

enum { NAME_COLUMNS = 28, CELL_COLUMNS = 9, MAX_ROWS = 12 };

static uint64_t number(const json_t *object, const char *key) {
  return (uint64_t)json_integer_value(json_object_get(object, key));
}

static const char *text(const json_t *object, const char *key) {
  return json_string_value(json_object_get(object, key));
}

#define DURATION(object, key) format_duration(number(object, key)).text
#define COUNT(object, key) format_count(number(object, key)).text

static struct quantity share(uint64_t part, uint64_t whole) {
  return format_percent(whole ? (double)part / (double)whole : 0);
}

static void print_row(FILE *out, const char *name, const char *const cells[]) {
  print_left(out, name, NAME_COLUMNS);
  for (; *cells; cells++) {
    fputc(' ', out);
    print_right(out, *cells, CELL_COLUMNS);
  }
  fputc('\n', out);
}
#define ROW(out, name, ...) print_row(out, name, (const char *const[]){__VA_ARGS__, NULL})

static void print_distribution(FILE *out, const char *name, const json_t *times) {
  if (number(times, "total_ns") == 0) return;
  ROW(out, name, COUNT(times, "count"), DURATION(times, "p50_ns"), DURATION(times, "p90_ns"),
      DURATION(times, "p99_ns"), DURATION(times, "max_ns"));
}

static void print_totals(FILE *out, const char *title, const json_t *rows) {
  if (json_array_size(rows) == 0) return;
  bool has_cpu = json_object_get(json_array_get(rows, 0), "off_cpu_ns");
  fputc('\n', out);
  ROW(out, title, "count", "total", "longest", has_cpu ? "off CPU" : NULL);
  for (size_t i = 0; i < MIN(json_array_size(rows), MAX_ROWS); i++) {
    const json_t *row = json_array_get(rows, i);
    g_autofree char *name = g_strconcat("  ", text(row, "name"), NULL);
    struct quantity off_cpu = format_duration(number(row, "off_cpu_ns"));
    ROW(out, name, COUNT(row, "count"), DURATION(row, "total_ns"), DURATION(row, "max_ns"),
        has_cpu ? off_cpu.text : NULL);
  }
  if (json_array_size(rows) > MAX_ROWS)
    fprintf(out, "  and %zu more, which --json lists\n", json_array_size(rows) - MAX_ROWS);
}

static void print_workers(FILE *out, const json_t *heap) {
  const json_t *wakeups = json_object_get(heap, "wakeups");
  const char *slowest = text(json_object_get(heap, "safepoint"), "slowest_thread");
  fputc('\n', out);
  if (slowest) {
    fputs("Slowest to stop: ", out);
    print_text(out, slowest);
    fputc('\n', out);
  }
  fprintf(out, "Utilisation: %s; on average %.2f workers were in a packet\n",
          format_percent(json_real_value(json_object_get(heap, "utilisation"))).text,
          json_real_value(json_object_get(heap, "parallelism")));
  fprintf(out, "Wake-ups: %s, of which %s futile\n", COUNT(wakeups, "count"),
          COUNT(wakeups, "futile"));
}

static void print_shares(FILE *out, const json_t *heap, uint64_t paused_ns) {
  if (paused_ns == 0) return;
  fputs("\nWhere the time went\n", out);
  for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
    uint64_t ns = number(json_object_get(heap, "shares_ns"), cause_names[cause]);
    g_autofree char *name = g_strconcat("  ", cause_phrases[cause], NULL);
    if (ns > 0) ROW(out, name, share(ns, paused_ns).text, format_duration(ns).text);
  }
}

static void print_worst(FILE *out, const json_t *heap) {
  const json_t *worst = json_object_get(heap, "worst");
  if (json_array_size(worst) > 0) fprintf(out, "\nWorst %ss\n", text(heap, "unit"));
  for (size_t i = 0; i < json_array_size(worst); i++) {
    const json_t *pause = json_array_get(worst, i);
    const json_t *collections = json_object_get(pause, "collections");
    fprintf(out, "  %s: %s %" PRIu64 " at %.6f s", DURATION(pause, "duration_ns"),
            text(heap, "unit"), number(pause, "number"), (double)number(pause, "at_ns") / 1e9);
    for (size_t j = 0; j < json_array_size(collections); j++) {
      const json_t *collection = json_array_get(collections, j);
      g_autofree char *words =
          g_strdup_printf(", %s collection %" PRIu64 " (%s)", text(collection, "kind"),
                          number(collection, "number"), text(collection, "cause"));
      print_text(out, words);
    }
    if (text(pause, "purpose")) fprintf(out, ", %s", text(pause, "purpose"));
    fputs("\n    ", out);
    print_text(out, text(pause, "diagnosis"));
    fputc('\n', out);
  }
}

static void print_heap(FILE *out, const json_t *heap, uint64_t trace_ns) {
  const json_t *pauses = json_object_get(heap, "pauses");
  bool rounds = g_str_equal(text(heap, "unit"), "round");
  uint64_t paused_ns = number(pauses, "total_ns");
  fprintf(out, "\n== Process %" PRIu64 ", %s %" PRIu64 ": %s %s%s, %s in all (%s of the trace)\n",
          number(heap, "process"), rounds ? "schedule" : "heap", number(heap, "heap"),
          COUNT(pauses, "count"), text(heap, "unit"), number(pauses, "count") == 1 ? "" : "s",
          format_duration(paused_ns).text, share(paused_ns, trace_ns).text);
  fputc('\n', out);
  ROW(out, "", "count", "median", "90%", "99%", "longest");
  print_distribution(out, rounds ? "Round" : "Pause", pauses);
  print_distribution(out, "Time to safepoint", json_object_get(heap, "safepoint"));
  print_distribution(out, "Wake-up latency",
                     json_object_get(json_object_get(heap, "wakeups"), "latency"));
  print_workers(out, heap);
  print_shares(out, heap, paused_ns);
  print_totals(out, "Buckets", json_object_get(heap, "buckets"));
  print_totals(out, "Packets", json_object_get(heap, "packets"));
  print_totals(out, "Pacing", json_object_get(heap, "pacing"));
  print_totals(out, "The VM's spans", json_object_get(heap, "spans"));
  print_worst(out, heap);
}

void timeline_print_summary(const json_t *summary, FILE *out) {
  const json_t *heaps = json_object_get(summary, "heaps");
  const char *warning = text(json_object_get(summary, "lost"), "warning");
  fprintf(out, "%s events over %s\n", COUNT(summary, "events"), DURATION(summary, "duration_ns"));
  if (warning) fprintf(out, "Warning: %s\n", warning);
  for (size_t i = 0; i < json_array_size(heaps); i++)
    print_heap(out, json_array_get(heaps, i), number(summary, "duration_ns"));
}
