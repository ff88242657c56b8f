#include "tools/trial/table.h"

#include <glib.h>

#include "tools/common/text.h"

enum { SWEPT_COLUMNS = 7, DURATION_COLUMNS = 10 };

struct widths {
  int graph, policy;
};

static const char *text(const json_t *row, const char *key) {
  return json_string_value(json_object_get(row, key));
}

static double number(const json_t *row, const char *key) {
  return json_number_value(json_object_get(row, key));
}

static int widest(const json_t *rows, const char *key) {
  int width = text_columns(key);
  for (size_t i = 0; i < json_array_size(rows); i++)
    width = MAX(width, text_columns(text(json_array_get(rows, i), key)));
  return width;
}

static void print_heading(json_t *swept, struct widths widths) {
  const char *name;
  json_t *value;
  printf("%-*s ", widths.graph, "graph");
  json_object_foreach(swept, name, value) { printf("%*s ", SWEPT_COLUMNS, name); }
  printf(" %-*s %9s %9s %9s %7s %10s %8s %7s %8s\n", widths.policy, "policy", "p50", "p99", "CPU",
         "/ best", "efficiency", "wake-ups", "futile", "steals");
}

static void print_duration(const json_t *row, const char *key) {
  print_right(stdout, format_duration((uint64_t)number(row, key)).text, DURATION_COLUMNS);
}

static void print_row(const json_t *row, struct widths widths) {
  const char *name;
  json_t *value;
  print_left(stdout, text(row, "graph"), widths.graph + 1);
  json_object_foreach(json_object_get(row, "swept"), name, value) {
    printf("%*g ", MAX(text_columns(name), SWEPT_COLUMNS), json_number_value(value));
  }
  putchar(' ');
  print_left(stdout, text(row, "policy"), widths.policy);
  print_duration(row, "p50_ns");
  print_duration(row, "p99_ns");
  print_duration(row, "cpu_ns");
  bool concurrent = json_is_null(json_object_get(row, "efficiency"));
  printf(" %7.2f %10s %8.1f %7.1f %8.1f\n", number(row, "over_best"),
         concurrent ? "-" : format_percent(number(row, "efficiency")).text, number(row, "wakeups"),
         number(row, "futile_wakeups"), number(row, "steals"));
}

void print_table(const json_t *report, size_t policies) {
  const json_t *rows = json_object_get(report, "rows");
  struct widths widths = {widest(rows, "graph"), widest(rows, "policy")};
  print_heading(json_object_get(json_array_get(rows, 0), "swept"), widths);
  for (size_t i = 0; i < json_array_size(rows); i++) {
    if (i > 0 && policies > 1 && i % policies == 0) putchar('\n');
    print_row(json_array_get(rows, i), widths);
  }
  bool simulated = json_is_true(json_object_get(report, "simulated"));
  printf("\n%s; figures are for one round. Every check held.\n",
         simulated ? "Simulated" : "Measured on real threads");
}
