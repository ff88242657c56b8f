/* A libFuzzer target for option text, policies included. It must be refused with a reason, or each
 * option must print as a text that means the same again. */
#include "plans/options/options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "scheduler/support.h"

/* No path is ever loaded. */
void *__wrap_dlopen(const char *path, int flags) {
  (void)path, (void)flags;
  return NULL;
}

const char *__wrap_dlerror(void) { return "no such file"; }

static bool read_options(struct brg_options *options, const char *text) {
  struct brg_error error = {0};
  *options = (struct brg_options){0};
  if (brg_options_read(options, &(struct brg_heap_spec){.options = text}, &error) == BRG_OK)
    return true;
  BRG_CHECK("fuzz.refusal-has-a-reason", error.status == BRG_INVALID && error.message[0]);
  return false;
}

static void check_round_trip(const struct brg_options *options, const char *name) {
  struct brg_option_value first, second;
  struct brg_options again;
  char text[2 * sizeof first];
  brg_options_print(options, name, &first, NULL);
  (void)snprintf(text, sizeof text, "%s=%s", name, first.text);
  BRG_CHECK("fuzz.printed-option-is-read", read_options(&again, text));
  brg_options_print(&again, name, &second, NULL);
  BRG_CHECK("fuzz.printed-option-is-the-same", strcmp(first.text, second.text) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  unsetenv("BRIGADE_OPTIONS");
  char *text = strndup(size ? (const char *)data : "", size);
  struct brg_options options;
  bool accepted = read_options(&options, text);
  for (size_t i = 0; accepted && brg_option_at(i); i++) {
    const char *name = brg_option_at(i)->name;
    /* Only a heap resolves plan=auto. */
    if (options.plan || strcmp(name, "plan") != 0) check_round_trip(&options, name);
  }
  free(text);
  return 0;
}
