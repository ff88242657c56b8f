#include "tools/common/arguments.h"

#include <glib.h>
#include <inttypes.h>

uint64_t count_argument(const struct argp_state *state, const char *flag, const char *text,
                        uint64_t least, uint64_t most) {
  g_autofree char *trimmed = g_strstrip(g_strdup(text));
  guint64 count = 0;
  if (!g_ascii_string_to_unsigned(trimmed, 10, least, most, &count, NULL))
    argp_error(state, "%s: '%s' is not a whole number from %" PRIu64 " to %" PRIu64, flag, text,
               least, most);
  return count;
}

uint64_t quantity_argument(const struct argp_state *state, struct quantity_flag flag,
                           const char *text) {
  g_autofree char *trimmed = g_strstrip(g_strdup(text));
  struct brg_option option = {.info.initial = "0", .least = flag.least, .most = flag.most};
  uint64_t amount = 0;
  if (!flag.type->parse(&option, trimmed, &amount, NULL))
    argp_error(state, "%s: '%s' is not %s", flag.name, text, flag.values);
  return amount;
}
