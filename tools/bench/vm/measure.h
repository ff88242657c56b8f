/* What the example VM's benchmarks share. */
#pragma once

#include <stdlib.h>
#include <time.h>

#include "bindings/example-vm/vm.h"

static inline double now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static inline _Noreturn void give_up(const struct vm_error *error) {
  fprintf(stderr, "%s\n", error->message);
  exit(1);
}
