/* What the benchmark programs share, whatever the collector. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

static inline uint64_t now_ns(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return (uint64_t)t.tv_sec * 1000000000 + (uint64_t)t.tv_nsec;
}

static inline double in_us(uint64_t ns) { return (double)ns / 1e3; }
static inline double in_ms(uint64_t ns) { return (double)ns / 1e6; }

/* Not from getrusage, whose figure begins at that of the parent process. */
static inline double peak_rss_mib(void) {
  FILE *status = fopen("/proc/self/status", "r");
  if (!status) perror("/proc/self/status"), exit(1);
  char line[256] = "VmHWM: 0";
  while (fgets(line, sizeof line, status) && strncmp(line, "VmHWM:", 6) != 0) continue;
  fclose(status);
  return strtod(line + 6, NULL) / 1024;
}

static inline uint64_t next_random(uint64_t *state) {
  *state = *state * 6364136223846793005u + 1442695040888963407u;
  return *state >> 33;
}

static inline int compare_u64(const void *a, const void *b) {
  uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
  return (x > y) - (x < y);
}

enum { MAX_FLAG_VALUE = 1024 };

/* Negative, which no flag accepts, for anything but a number of a sensible size. */
static inline double number(const char *text) {
  char *end = NULL;
  double parsed = strtod(text, &end);
  return end != text && !*end && parsed >= 0 && parsed <= MAX_FLAG_VALUE ? parsed : -1;
}

static inline int whole_number(const char *text) {
  double parsed = number(text);
  return parsed == (int)parsed ? (int)parsed : -1;
}

/* Appends to BRIGADE_OPTIONS. */
static inline void add_options(const char *more) {
  const char *given = getenv("BRIGADE_OPTIONS");
  char all[4096];
  (void)snprintf(all, sizeof all, "%s%s%s", given ? given : "", given && *given && *more ? "," : "",
                 more);
  setenv("BRIGADE_OPTIONS", all, 1);
}
