/* Native stacks. backtrace() looks up and interprets each frame's rule every time, which would be
 * most of the profiler's cost; this remembers the rules, and leaves only odd stacks to it. */
#pragma once

#include <stddef.h>

#include "plans/profile/unwind_rule.h"

/* One thread's; it starts as zeroes. */
struct brg_unwinder {
  struct brg_known_rule {
    const char *address;
    uint64_t stamp; /* of the code there, since another module may take its place */
    struct brg_unwind_rule rule;
  } known[512];
};

/* As backtrace(), or 0 if that has to do it. It takes no lock. */
size_t brg_unwind(struct brg_unwinder *unwinder, void **addresses, size_t capacity);
