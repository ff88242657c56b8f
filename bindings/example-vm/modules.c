#include "modules.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "compiler.h"

struct source {
  const char *path;
  char *text; /* has room for one byte more than the reader accepts */
  size_t length;
  int error;
  struct reading reading;
};

static void read_file(void *data) {
  struct source *source = data;
  FILE *file = fopen(source->path, "rb");
  if (file) source->length = fread(source->text, 1, MAX_SOURCE_BYTES + 1, file);
  if (!file || ferror(file)) source->error = errno;
  if (file) fclose(file);
}

/* Leaves the closure on the stack. */
static void compile_source(struct thread *t, const void *data) {
  const struct source *source = data;
  if (source->error) fail(t, "cannot read %s: %s", source->path, strerror(source->error));
  if (source->reading.error)
    fail_at(t, (struct position){source->path, source->reading.line}, source->reading.error);

  /* Code and its constants last, so collecting while they pile up would be wasted effort. The work
   * that the ramp-up put off is dropped; a VM that unloads modules would pay it by brg_ramp_down.
   */
  struct brg_ramp ramp = brg_ramp_up_begin(t->mutator);
  push(t, compile_module(t, source->path, source->reading.forms));
  brg_ramp_up_end(t->mutator, ramp);
}

value load_module(struct thread *t, const char *path, const char *text, size_t length) {
  struct source source = {path, malloc(text ? length + 1 : MAX_SOURCE_BYTES + 1), length};
  if (!source.text) fail(t, "out of memory");
  if (text)
    memcpy(source.text, text, length);
  else
    brg_blocking_call(t->mutator, read_file, &source); /* a slow disk must not hold up a pause */
  source.reading = read_source(source.text, source.length);
  bool ok = attempt(t, compile_source, &source);
  free_syntax(source.reading.forms);
  free(source.text);
  if (!ok) longjmp(*t->on_error, 1);
  return pop(t);
}

bool note_loading(struct thread *t, const char *path) {
  char key[1 + PATH_MAX] = "("; /* which no name in a script can start with */
  return !realpath(path, key + 1) || define(t, intern_text(t, key, strlen(key)), TRUE_VALUE);
}

value import_module(struct thread *t, const char *name) {
  const char *importer = text_of(get(t->code, CODE_FILE)), *slash = strrchr(importer, '/');
  int folder_length = slash && name[0] != '/' ? (int)(slash + 1 - importer) : 0;
  char path[PATH_MAX];
  if (snprintf(path, sizeof path, "%.*s%s", folder_length, importer, name) >= PATH_MAX)
    fail(t, "the module's path is too long");
  return load_module(t, path, note_loading(t, path) ? NULL : "", 0);
}
