/* A libFuzzer target for the reading of cgroup limits. The input is /proc/self/cgroup and then,
 * each after a '|', the texts that the other files take in turn. */
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "scheduler/machine.h"
#include "scheduler/support.h"

#define ROOT "<mock>"

static const uint8_t *next, *end;

static int open_next_text(void) {
  if (next == end) return -1;
  const uint8_t *text = next, *bar = memchr(text, '|', (size_t)(end - text));
  next = bar ? bar + 1 : end;
  int file = memfd_create("cgroup", 0);
  BRG_CHECK("fuzz.file", pwrite(file, text, (size_t)((bar ? bar : end) - text), 0) >= 0);
  return file;
}

/* libFuzzer's own calls come here too. */
__typeof__(open) __real_open, __wrap_open;

int __wrap_open(const char *path, int flags, ...) {
  if (strncmp(path, ROOT, strlen(ROOT)) == 0) return open_next_text();
  va_list rest;
  va_start(rest, flags);
  mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return __real_open(path, flags, mode);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size == 0) return 0;
  end = data + size;
  next = data;
  BRG_CHECK("fuzz.at-least-one-cpu", brg_cgroup_cpus(ROOT) >= 1);
  next = data;
  brg_cgroup_memory_bytes(ROOT);
  return 0;
}
