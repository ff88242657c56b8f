/* A bpftrace program that prints every event, and the reader that turns its output into CTF. */
#pragma once

#include <stdio.h>
#include <time.h>

#include "tools/trace/recording.h"

/* The caller frees it. */
char *transcript_program(void);

/* Waits for the program's first output, which shows that all of its probes are attached. */
bool transcript_await_start(FILE *output);

/* Probes are attached and detached one by one, so only what happened in between is whole. */
struct window {
  uint64_t from_ns;
  _Atomic uint64_t until_ns; /* a signal handler may lower it */
};

static inline uint64_t window_now_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

/* Writes the window's events to a trace in `directory`, until the output ends. */
bool transcript_convert(FILE *output, const struct window *window, const char *directory,
                        uint64_t *lost_events);
