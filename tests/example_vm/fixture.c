#include "tests/example_vm/fixture.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void begin(struct session *session, unsigned threads, const char *argument, const char *options,
           ...) {
  *session = (struct session){0};
  va_list arguments;
  va_start(arguments, options);
  vsnprintf(session->options, sizeof session->options, options, arguments);
  va_end(arguments);
  struct vm_spec spec = {session->options, threads,
                         open_memstream(&session->printed, &session->length),
                         (char *[]){(char *)argument, NULL}};
  struct vm_error error;
  session->vm = vm_create(&spec, &error);
  if (session->vm) return;
  fprintf(stderr, "%s: %s\n", session->options, error.message);
  abort();
}

void end(struct session *session) {
  fclose(session->vm->out);
  vm_destroy(session->vm);
  free(session->printed);
}

bool gives(struct session *session, const char *script, const char *outcome) {
  struct vm_error error;
  if (!vm_run(session->vm, PROGRAMS "test.sexp", script, &error)) {
    for (char *folder; (folder = strstr(error.message, PROGRAMS));)
      memmove(folder, folder + strlen(PROGRAMS), strlen(folder + strlen(PROGRAMS)) + 1);
    fprintf(session->vm->out, "%s\n", error.message);
  }
  fflush(session->vm->out);
  const char *actual = session->printed + session->checked;
  size_t length = session->length - session->checked;
  session->checked = session->length;
  length -= length > 0;
  if (length == strlen(outcome) && memcmp(actual, outcome, length) == 0) return true;
  fprintf(stderr, "\nwith %s,\n%.400s\ngave:     %s\nexpected: %s\n", session->options, script,
          actual, outcome);
  return false;
}

uint64_t live_bytes(struct session *session) {
  brg_collect(session->vm->threads[0].mutator);
  return brg_heap_stats(session->vm->heap).live_bytes;
}
