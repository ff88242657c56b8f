/* What a trial runs on. tools/stress/ implements this with real threads, and tools/sim/ in virtual
 * time; each also supplies scheduler/platform.h. */
#pragma once

#include "tools/trial/access.h"
#include "tools/trial/settings.h"

/* Runs `body` on the machine's first thread, beside its busy neighbours. */
void machine_run(const struct settings *settings, void (*body)(void *), void *argument);

/* Uses this much CPU time; leaves the CPU for this long. */
void machine_work(uint64_t duration_ns);
void machine_sleep(uint64_t duration_ns);

/* From 0 up to 1; follows the settings' seed. */
double machine_random(void);

/* Used by all threads but the neighbours. */
uint64_t machine_cpu_ns(void);

/* A sequence of numbers from 0 up to 1, in which nearby seeds have nothing in common. */
static inline double next_random(uint64_t *state) {
  uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
  for (int i = 0; i < 2; i++) bits = (bits ^ bits >> 32) * UINT64_C(0xd6e8feb86659fd93);
  return (double)(bits >> 11) * 0x1p-53;
}
