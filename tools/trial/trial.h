/* A trial: some rounds of one graph, under one policy, on the machine. Every trial checks the
 * scheduler's guarantees, and ends the program if one is broken. */
#pragma once

#include <brigade/policy.h>

#include "scheduler/platform.h"
#include "tools/trial/graph.h"
#include "tools/trial/scenarios.h"
#include "tools/trial/settings.h"

#define ABOLISHED "abolished"

struct trial {
  const struct graph *graph; /* NULL if each run is to draw its own */
  struct settings settings;
  const char *policy_text;
  struct brg_policy_choice policy; /* no policy means the abolished scheduler */
  size_t combination;              /* of the request's axes */
  unsigned warm_ups;               /* rounds before those that are measured */
};

/* A round's pause is all its time inside brg_schedule_run. The rest are means for a round. */
struct outcome {
  uint64_t rounds, p50_ns, p99_ns;
  double mean_ns, cpu_ns, wakeups, futile_wakeups, steals;
};

struct outcome trial_run(const struct trial *trial);

/* Runs `body` on the machine, with the trial's faults, and watches it for a hang. */
void trial_perform(const struct trial *trial, void (*body)(void *), void *argument);

/* For that body: a pool with the trial's policy and workers, already started. */
struct brg_pool *trial_create_pool(const struct trial *trial);

/* As brg_thread_start, but exits if the system refuses. */
void trial_start_thread(struct brg_thread *thread, const char *name, void *(*body)(void *),
                        void *argument);
