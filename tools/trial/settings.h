/* The numbers that describe a trial. Each is a flag, and any can be swept. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum setting_group { GROUP_SHAPE = 1, GROUP_FAULT, GROUP_SIMULATED };
enum { MAX_GUESTS = 64, MAX_BUSY = 512 };

/* SETTING(field, flag, group, initial, least, most, whole, meaning). The initial costs come from
 * `brigade stress --calibrate` on a 2-core AMD EPYC VM. */
/* clang-format off */
#define SETTINGS(SETTING)                                                                          \
  SETTING(workers, "workers", SHAPE, 0, 0, 256, true,                                              \
          "The pool's workers; 0 is one for each core")                                            \
  SETTING(guests, "guests", SHAPE, 0, 0, MAX_GUESTS, true,                                         \
          "Other threads that assist, work for a budget and submit packets")                       \
  SETTING(rounds, "rounds", SHAPE, 0, 0, 1e6, true, "Rounds of each graph; 0 suits its size")      \
  SETTING(gap_us, "gap-us", SHAPE, 500, 0, 1e6, false, "The program's own work before each pause") \
  SETTING(forecast, "forecast", SHAPE, 1, 0, 1e6, false,                                           \
          "Tell the policy to expect this many times the true work; 0 tells it nothing")           \
  SETTING(busy, "busy", FAULT, 0, 0, MAX_BUSY, true, "Threads that only burn CPU time")            \
  SETTING(frozen, "frozen", FAULT, 0, 0, 255, true, "Helpers that never wake")                     \
  SETTING(late, "late", FAULT, 0, 0, 1, false, "The chance that a wake-up is late")                \
  SETTING(late_us, "late-us", FAULT, 1000, 0, 1e6, false, "By how much")                           \
  SETTING(spurious, "spurious", FAULT, 0, 0, 0.9, false,                                           \
          "The chance that a sleep ends for no reason")                                            \
  SETTING(preempt, "preempt", FAULT, 0, 0, 1, false,                                               \
          "The chance of losing the CPU, at each atomic operation and each piece of work")         \
  SETTING(preempt_us, "preempt-us", FAULT, 100, 0, 1e6, false, "For how long")                     \
  SETTING(cores, "cores", SIMULATED, 2, 1, 256, true, "Cores")                                     \
  SETTING(wake_ns, "wake-ns", SIMULATED, 8500, 0, 1e9, false, "What a wake-up costs the waker")    \
  SETTING(latency_ns, "latency-ns", SIMULATED, 26000, 0, 1e9, false,                               \
          "From the start of a wake-up until the thread can run")                                  \
  SETTING(line_ns, "line-ns", SIMULATED, 90, 0, 1e6, false, "Moving a cache line between cores")   \
  SETTING(steal_ns, "steal-ns", SIMULATED, 0, 0, 1e6, false, "A steal, beyond its cache lines")    \
  SETTING(access_ns, "access-ns", SIMULATED, 0.65, 0.1, 1e3, false,                                \
          "An atomic operation on a line that the core holds")                                     \
  SETTING(clock_ns, "clock-ns", SIMULATED, 20, 0, 1e6, false, "Reading the clock")                 \
  SETTING(relax_ns, "relax-ns", SIMULATED, 23, 1, 1e6, false, "One turn of a spin loop")           \
  SETTING(slice_us, "slice-us", SIMULATED, 4000, 10, 1e6, false, "A time slice")                   \
  SETTING(busy_latency_ns, "busy-latency-ns", SIMULATED, 2400, 0, 1e9, false,                      \
          "The latency of a wake-up when no core is idle")                                         \
  SETTING(wake_affine, "wake-affine", SIMULATED, 0.8, 0, 1, false,                                 \
          "The chance that the thread is then put on its waker's core")                            \
  SETTING(wake_preempts, "wake-preempts", SIMULATED, 0.99, 0, 1, false,                            \
          "The chance that it gets that core at once")
/* clang-format on */

#define SETTING_FIELD(field, ...) double field;
#define SETTING_INDEX(field, ...) SETTING_##field,
enum setting { SETTINGS(SETTING_INDEX) SETTING_COUNT, NOT_A_SETTING = SETTING_COUNT };

struct settings {
  uint64_t seed;
  union {
    struct {
      SETTINGS(SETTING_FIELD)
    };
    double values[SETTING_COUNT];
  };
};

static inline unsigned settings_workers(const struct settings *settings) {
  return (unsigned)(settings->workers ? settings->workers : settings->cores);
}
