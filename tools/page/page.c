#include "tools/page/page.h"

#include "tools/common/files.h"

extern const struct page_file page_styles[], page_scripts[];

/* JSON has `<` only inside strings. With each one escaped, no text can end the script element. */
static int write_escaped(const char *json, size_t length, void *file) {
  for (size_t i = 0; i < length; i++) {
    if (json[i] == '<')
      fputs("\\u003c", file);
    else
      putc_unlocked(json[i], file);
  }
  return 0;
}

static void write_json(FILE *file, const char *attributes, const json_t *json) {
  fprintf(file, "<script %s>", attributes);
  json_dump_callback(json, write_escaped, file, JSON_COMPACT | JSON_ENCODE_ANY);
  fputs("</script>\n", file);
}

static void add_modules(json_t *imports, const struct page_file *scripts) {
  for (; scripts->name; scripts++) {
    g_autofree char *text = g_base64_encode((const guchar *)scripts->text, strlen(scripts->text));
    json_object_set_new(imports, scripts->name,
                        json_sprintf("data:text/javascript;base64,%s", text));
  }
}

static void write_document(FILE *file, const char *title, const struct page_file *scripts,
                           const json_t *data) {
  g_autofree char *valid_title = g_utf8_make_valid(title, -1);
  g_autofree char *escaped_title = g_markup_escape_text(valid_title, -1);
  fprintf(file,
          "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
          "script-src 'unsafe-inline' data:; style-src 'unsafe-inline'\">\n"
          "<title>%s</title>\n<style>\n%s</style>\n"
          "<body>\n<noscript>This page needs JavaScript.</noscript>\n",
          escaped_title, page_styles[0].text);
  json_t *imports = json_object();
  add_modules(imports, page_scripts);
  add_modules(imports, scripts);
  json_auto_t *map = json_pack("{so}", "imports", imports);
  write_json(file, "type=\"importmap\"", map);
  write_json(file, "type=\"application/json\" id=\"data\"", data);
  fprintf(file, "<script type=\"module\">import \"%s\";</script>\n", scripts->name);
}

bool page_write(const char *path, const char *title, const struct page_file *scripts,
                const json_t *data, GError **error) {
  FILE *file = create_file(path, error);
  if (!file) return false;
  write_document(file, title, scripts, data);
  return close_file(file, path, error);
}
