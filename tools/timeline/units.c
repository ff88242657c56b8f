#include "tools/timeline/units.h"

#include <glib.h>
#include <inttypes.h>

struct quantity format_duration(uint64_t ns) {
  static const char *const units[] = {"ns", "µs", "ms", "s"};
  double value = (double)ns;
  size_t unit = 0;
  for (; value >= 999.5 && unit < G_N_ELEMENTS(units) - 1; unit++) value /= 1000;
  struct quantity result;
  g_snprintf(result.text, sizeof result.text, value < 100 ? "%.3g %s" : "%.0f %s", value,
             units[unit]);
  return result;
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
