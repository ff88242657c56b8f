#include "tools/common/text.h"

#include <glib.h>
#include <inttypes.h>
#include <stdbool.h>

/* `units` ends with NULL, and each is `step` times the last. */
static struct quantity with_unit(double value, double step, const char *const units[]) {
  for (; value >= step - 0.5 && units[1]; units++) value /= step;
  struct quantity result;
  g_snprintf(result.text, sizeof result.text, value < 100 ? "%.3g %s" : "%.0f %s", value, *units);
  return result;
}

struct quantity format_duration(uint64_t ns) {
  return with_unit((double)ns, 1000, (const char *const[]){"ns", "µs", "ms", "s", NULL});
}

struct quantity format_bytes(uint64_t bytes) {
  return with_unit((double)bytes, 1024,
                   (const char *const[]){"B", "KiB", "MiB", "GiB", "TiB", NULL});
}

struct quantity format_count(uint64_t count) {
  char digits[24];
  int length = g_snprintf(digits, sizeof digits, "%" PRIu64, count);
  struct quantity result = {0};
  for (int from = 0, to = 0; from < length; from++) {
    if (from > 0 && (length - from) % 3 == 0) result.text[to++] = ',';
    result.text[to++] = digits[from];
  }
  return result;
}

struct quantity format_percent(double fraction) {
  struct quantity result;
  g_snprintf(result.text, sizeof result.text, "%.0f%%", 100 * fraction);
  return result;
}

char *printable(const char *bytes) {
  GString *text = g_string_new(NULL);
  while (*bytes) {
    gunichar letter = g_utf8_get_char_validated(bytes, -1);
    if (!g_unichar_validate(letter)) {
      g_string_append_printf(text, "\\x%02x", (unsigned char)*bytes++);
      continue;
    }
    if (g_unichar_isprint(letter))
      g_string_append_unichar(text, letter);
    else
      g_string_append_printf(text, "\\u%04" PRIx32, letter);
    bytes = g_utf8_next_char(bytes);
  }
  return g_string_free(text, false);
}

int text_columns(const char *bytes) {
  g_autofree char *text = printable(bytes);
  int columns = 0;
  for (const char *at = text; *at; at = g_utf8_next_char(at)) {
    gunichar letter = g_utf8_get_char(at);
    if (!g_unichar_iszerowidth(letter)) columns += 1 + g_unichar_iswide(letter);
  }
  return columns;
}

void print_text(FILE *out, const char *bytes) {
  g_autofree char *text = printable(bytes);
  fputs(text, out);
}

static void pad(FILE *out, const char *bytes, int columns) {
  fprintf(out, "%*s", MAX(columns - text_columns(bytes), 0), "");
}

void print_left(FILE *out, const char *bytes, int columns) {
  print_text(out, bytes);
  pad(out, bytes, columns);
}

void print_right(FILE *out, const char *bytes, int columns) {
  pad(out, bytes, columns);
  print_text(out, bytes);
}
