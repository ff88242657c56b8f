#include "tools/timeline/units.h"

#include <glib.h>
#include <inttypes.h>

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

void print_text(FILE *out, const char *utf8, int columns) {
  for (const char *at = utf8; *at; at = g_utf8_next_char(at)) {
    gunichar letter = g_utf8_get_char(at);
    if (g_unichar_isprint(letter)) {
      fwrite(at, 1, g_utf8_next_char(at) - at, out);
      columns -= g_unichar_iszerowidth(letter) ? 0 : 1 + g_unichar_iswide(letter);
    } else {
      columns -= fprintf(out, "\\u%04" PRIx32, letter);
    }
  }
  fprintf(out, "%*s", MAX(columns, 0), "");
}
