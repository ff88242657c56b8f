/* A libFuzzer target for the example VM's reader, and for the compiler behind it. Nothing is run.
 * Any text must load, or be refused with one of its own lines. */
#include <stdlib.h>
#include <string.h>

#include "bindings/example-vm/interpreter.h"
#include "bindings/example-vm/modules.h"

struct input {
  const char *text;
  size_t length;
};

static void load_input(struct thread *t, const void *data) {
  const struct input *input = data;
  if (!is_a(load_module(t, "f", input->text, input->length), CLOSURE) || t->top != t->stack)
    abort();
}

static bool blames_a_line_of(const struct input *input, const char *message) {
  unsigned long lines = 1;
  for (size_t i = 0; i < input->length; i++) lines += input->text[i] == '\n';
  char *cause;
  unsigned long line = strtoul(message + strlen("f:"), &cause, 10);
  return line >= 1 && line <= lines && strlen(cause) > strlen(": ");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static struct vm *vm;
  struct vm_error error;
  if (!vm) vm = vm_create(&(struct vm_spec){"heap-max=32M,workers=1,verify=on"}, &error);
  if (!vm) abort();
  struct input input = {size ? (const char *)data : "", size};
  vm->error.message[0] = '\0';
  if (!attempt(&vm->threads[0], load_input, &input) && !blames_a_line_of(&input, vm->error.message))
    abort();
  clear_registers(&vm->threads[0]);
  return 0;
}
