/* What a client has set through calls, and the ways to tell it of trouble. */
#pragma once

#include "bindings/libgc/abi.h"

/* As with libgc, a client orders its own changes before the calls that use them. */
struct settings {
  gc_hook *start_callback;
  gc_listener *listener;
  gc_warner *warner;
  gc_last_words *last_words;
  gc_segment_filter *segment_filter;
  unsigned markers;
  int suspend_signal, restart_signal;
};

extern struct settings settings;

void warn(const char *format, uintptr_t argument);

/* Safe in a pause. */
__attribute__((format(printf, 1, 2))) _Noreturn void fatal(const char *format, ...);
