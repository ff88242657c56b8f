/* Stalls as one mutator sees them. It reads the clock every few allocations, and a long gap between
 * two readings is a stall, whatever the cause: a pause, a slice, a page fault or the system. */
#pragma once

#include "program.h"

enum { ALLOCATIONS_PER_READING = 128, LEAST_STALL_NS = 50000, MAX_STALLS = 1 << 20 };

struct stall {
  uint64_t begin_ns, end_ns;
};

static struct {
  unsigned allocations;
  uint64_t begin_ns, last_ns;
  size_t count;
  struct stall all[MAX_STALLS];
} stalls;

static void stalls_begin(void) {
  stalls.count = 0;
  stalls.begin_ns = stalls.last_ns = now_ns();
}

__attribute__((noinline)) static void stalls_read_clock(void) {
  uint64_t now = now_ns();
  if (now - stalls.last_ns >= LEAST_STALL_NS) {
    if (stalls.count == MAX_STALLS) fputs("too many stalls to record\n", stderr), exit(1);
    stalls.all[stalls.count++] = (struct stall){stalls.last_ns, now};
  }
  stalls.last_ns = now;
}

static inline void stalls_tick(void) {
  if (++stalls.allocations % ALLOCATIONS_PER_READING == 0) stalls_read_clock();
}

static uint64_t stall_ns(size_t index) {
  return stalls.all[index].end_ns - stalls.all[index].begin_ns;
}

/* The least share of any window that is free of stalls. A worst window begins as a stall does. */
static double minimum_utilisation(uint64_t window_ns) {
  uint64_t worst = 0, whole = 0; /* `whole` sums the stalls from `first` to before `next` */
  for (size_t first = 0, next = 0; first < stalls.count; whole -= stall_ns(first++)) {
    uint64_t end = stalls.all[first].begin_ns + window_ns;
    while (next < stalls.count && stalls.all[next].begin_ns < end) whole += stall_ns(next++);
    uint64_t last_end = stalls.all[next - 1].end_ns;
    uint64_t stalled = whole - (last_end > end ? last_end - end : 0);
    if (stalled > worst) worst = stalled;
  }
  return 1 - (double)worst / (double)window_ns;
}

/* As members of a JSON object. The curves are [ns, stalls as long or longer] and [ns, share]. */
static void stalls_print(void) {
  static uint64_t sorted[MAX_STALLS];
  size_t count = stalls.count;
  for (size_t i = 0; i < count; i++) sorted[i] = stall_ns(i);
  qsort(sorted, count, sizeof *sorted, compare_u64);
  printf("\"stalls\": %zu, \"stall_p99_ms\": %.3f, \"stall_max_ms\": %.3f, \"worst_10ms\": %.3f",
         count, in_ms(sorted[count * 99 / 100]), in_ms(sorted[count ? count - 1 : 0]),
         10 * (1 - minimum_utilisation(10000000)));
  printf(", \"distribution\": [");
  for (size_t rank = 1; rank <= count; rank += 1 + rank / 8)
    printf("%s[%zu, %zu]", rank > 1 ? ", " : "", (size_t)sorted[count - rank], rank);
  printf("], \"utilisation\": [");
  const uint64_t least = 2 * (uint64_t)LEAST_STALL_NS;
  for (uint64_t window = least; window < stalls.last_ns - stalls.begin_ns; window += window / 3)
    printf("%s[%zu, %.3f]", window > least ? ", " : "", (size_t)window,
           minimum_utilisation(window));
  printf("]");
}
