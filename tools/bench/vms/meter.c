/* Preloaded into a VM, on either libgc: times its collections, and writes the totals at exit to the
 * file descriptor METER_FD. */
#include "tools/bench/vms/meter.h"

#include <gc.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static struct meter_reading reading;

static void listen(GC_EventType event) {
  static uint64_t began_ns;
  if (event != GC_EVENT_START && event != GC_EVENT_END) return;
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  uint64_t now_ns = (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
  if (event == GC_EVENT_START) {
    began_ns = now_ns;
    return;
  }
  reading.pauses++;
  reading.paused_ns += now_ns - began_ns;
  if (now_ns - began_ns > reading.longest_ns) reading.longest_ns = now_ns - began_ns;
}

__attribute__((constructor)) static void start(void) {
  unsetenv("LD_PRELOAD"); /* the VM's children are not measured */
  GC_set_on_collection_event(listen);
}

__attribute__((destructor)) static void report(void) {
  if (write(METER_FD, &reading, sizeof reading) < 0) return; /* the reader will say so */
}
