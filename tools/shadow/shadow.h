/* A randomised program for any heap. Its threads mirror every change in a shadow graph outside the
 * heap, and compare the two wherever they look and, whole, before each collection. */
#pragma once

#include <brigade/brigade.h>

enum { SHADOW_MAX_MUTATORS = 8 };

struct shadow_spec {
  uint64_t seed;       /* replays each thread's choices, but not the timing between threads */
  const char *options; /* the heap's */
  struct brg_pool *pool;
  unsigned allows;    /* of enum brg_allowance; what is not allowed is checked not to happen */
  bool indirect_loop; /* trace through the scan pointer, not the inlined loop */
  bool forks;         /* now and then, unless sanitized; each child goes on for a while */
  unsigned mutators;  /* 1 to SHADOW_MAX_MUTATORS */
  uint64_t steps;     /* of all mutators together; one allocates about 1 KiB */
  /* Roots are dropped once more than this is reachable, or an allocation fails. So a figure near
   * heap-max, or above it, makes the heap tight. */
  size_t live_bytes;
};

struct shadow_result {
  char failure[320]; /* the first difference found, or why the run could not start */
  struct brg_stats stats;
  uint64_t objects_checked, failed_allocations, weak_cleared, finalized;
};

/* Returns whether the heap always matched its shadow. Runs may overlap. */
bool shadow_run(const struct shadow_spec *spec, struct shadow_result *result);
