#include "tests/profile/fixture.h"

#include <glib.h>
#include <stdlib.h>
#include <unistd.h>

_Thread_local const char *site = "unnamed";

static char *folder;
static pid_t owner;

static void remove_scratch_folder(void) {
  if (getpid() != owner) return;
  g_autoptr(GDir) files = g_dir_open(".", 0, NULL);
  for (const char *name; (name = g_dir_read_name(files));) remove(name);
  rmdir(folder);
}

void enter_scratch_folder(void) {
  owner = getpid();
  folder = g_dir_make_tmp("brigade-XXXXXX", NULL);
  if (!folder || chdir(folder) || atexit(remove_scratch_folder)) abort();
}

static void call_stack(void *thread, struct brg_frames *frames) {
  (void)thread;
  brg_add_frame(frames, site, "test", 1);
}

void start_profiled(struct vm *vm, struct plan plan, const char *options) {
  remove("profile");
  if (!vm->binding.call_stack) vm->binding.call_stack = call_stack;
  vm_start(vm, plan, "profile=profile,%s", options);
}

json_t *read_report(const char *path) { return json_load_file(path, 0, NULL); }

json_t *request_report(struct vm *vm) {
  return brg_profile_write(vm->heap, NULL, NULL) == BRG_OK ? read_report("profile") : NULL;
}

int64_t amount(const json_t *report, const char *name, const char *measure) {
  if (!report) return -1;
  const json_t *sites = json_object_get(report, "sites");
  int64_t sum = 0;
  for (size_t i = 0; i < json_array_size(sites); i++) {
    const json_t *one = json_array_get(sites, i);
    json_int_t innermost = json_integer_value(json_array_get(json_object_get(one, "stack"), 0));
    const json_t *frame = json_array_get(json_object_get(report, "frames"), (size_t)innermost);
    if (!name || g_str_equal(name, json_string_value(json_object_get(frame, "function"))))
      sum += json_integer_value(json_object_get(one, measure));
  }
  return sum;
}

int64_t amount_now(struct vm *vm, const char *name, const char *measure) {
  json_auto_t *report = request_report(vm);
  return amount(report, name, measure);
}
