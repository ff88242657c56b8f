#include "tools/common/files.h"

#include <errno.h>

#include "tools/common/messages.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

json_t *read_json(const char *path, const char *what, size_t flags, GError **error) {
  g_autofree char *text = NULL;
  size_t length;
  if (!g_file_get_contents(path, &text, &length, error)) return NULL;
  size_t skipped = g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
  json_error_t why;
  json_t *json = json_loadb(text + skipped, length - skipped, flags, &why);
  if (json) return json;
  g_autofree char *reason = g_utf8_make_valid(why.text, -1);
  (void)fail_with(error, "%s is not %s: line %d: %s", path, what, why.line, reason);
  return NULL;
}

void print_json(const json_t *json, size_t flags) {
  json_dumpf(json, stdout, flags);
  putchar('\n');
}

json_t *json_text(const char *bytes) {
  if (!bytes) return json_null();
  g_autofree char *valid = g_utf8_make_valid(bytes, -1);
  return json_string(valid);
}

static bool blame_errno(const char *path, GError **error) {
  const char *cause = g_strerror(errno);
  return fail_with(error, "cannot write %s: %s", path, cause);
}

FILE *create_file(const char *path, GError **error) {
  FILE *file = fopen(path, "we");
  if (!file) blame_errno(path, error);
  return file;
}

bool close_file(FILE *file, const char *path, GError **error) {
  bool written = !ferror(file);
  return (fclose(file) == 0 && written) || blame_errno(path, error);
}
