/* The simulator's threads: coroutines on the one real thread. A discipline decides which runs. */
#pragma once

#include <brigade/scheduler.h>

#include "tools/trial/machine.h"

enum { MAX_FIBERS = BRG_MAX_WORKERS + MAX_GUESTS };

/* Fibers are numbered from 0, in the order they start. */
extern unsigned current_fiber, fiber_count;

/* A new fiber, which runs when it is first switched to. `body` must not return. */
unsigned fiber_create(void (*body)(void));
void fiber_switch(unsigned to);

/* Forgets all fibers; the caller becomes fiber 0. */
void fibers_reset(void);

/* Each call acts for the current fiber, and may let others run before it returns. */
struct discipline {
  void (*begin)(const struct settings *settings);
  void (*access)(const volatile void *address, bool writes);
  void (*work)(double duration_ns);
  void (*sleep)(double duration_ns);
  void (*relax)(void);
  void (*yield)(void);
  /* On return no other fiber is earlier, so what the caller does next happens in order. */
  void (*catch_up)(void);
  void (*block)(void);
  /* Also for a new fiber. Lets no other run. */
  void (*unblock)(unsigned fiber);
  /* Nor do these. */
  int (*core)(void);
  double (*now_ns)(void);
  double (*cpu_ns)(unsigned fiber);
};

extern const struct discipline timed_discipline;       /* timing.c */
extern const struct discipline interleaved_discipline; /* interleaving.c */

void machine_set_discipline(const struct discipline *chosen);

#define ALL_ASLEEP "a hang: every thread is asleep"
