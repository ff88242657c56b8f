/* A libFuzzer target for `brigade profile`. A file must be refused with a reason, or be printed in
 * every form; and its JSON form must read back with the same totals. */
#include <stdlib.h>
#include <string.h>

#include "tools/profile/reader.h"
#include "tools/profile/text.h"

static const char *file_text;
static size_t file_bytes;

/* The profile comes from memory, and no module that it names is opened. */
__typeof__(g_file_get_contents) __wrap_g_file_get_contents;
__typeof__(g_file_test) __wrap_g_file_test;

gboolean __wrap_g_file_get_contents(const char *path, char **text, gsize *length, GError **error) {
  (void)path, (void)error;
  *text = g_string_free(g_string_new_len(file_text, (gssize)file_bytes), false);
  *length = file_bytes;
  return true;
}

gboolean __wrap_g_file_test(const char *path, GFileTest test) {
  (void)path, (void)test;
  return false;
}

/* NULL if it is refused. */
static struct profile *read_text(const char *text, size_t bytes) {
  file_text = text;
  file_bytes = bytes;
  g_autoptr(GError) error = NULL;
  struct profile *profile = profile_create();
  if (profile_read(profile, "f", &error)) return profile;
  g_assert_true(error && g_utf8_validate(error->message, -1, NULL));
  profile_destroy(profile);
  return NULL;
}

static void print_every_form(struct profile *profile) {
  g_autofree char *text = NULL;
  size_t length;
  FILE *out = open_memstream(&text, &length);
  profile_print_totals(profile, out);
  for (enum measure measure = PEAK; measure < MEASURES; measure++) {
    profile_print_top(profile, measure, 2, 2, out);
    profile_print_folded(profile, measure, out);
  }
  fclose(out);
  g_assert_true(g_utf8_validate(text, (gssize)length, NULL) && !strchr(text, '\033'));
}

static void check_round_trip(const struct profile *profile) {
  json_auto_t *json = profile_as_json(profile);
  g_autofree char *text = json_dumps(json, 0);
  struct profile *again = read_text(text, strlen(text));
  g_assert_nonnull(again);
  for (size_t i = 0; i < MEASURES; i++)
    g_assert_true(again->sites.totals[i] == profile->sites.totals[i]);
  profile_destroy(again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct profile *profile = read_text((const char *)data, size);
  if (!profile) return 0;
  print_every_form(profile);
  check_round_trip(profile);
  profile_destroy(profile);
  return 0;
}
