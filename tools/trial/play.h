/* A trial in progress: does the graph's work for a scheduler, checks the scheduler's guarantees as
 * it goes, and times the rounds.
 *
 * The checks must not order the workers, or they would hide races from ThreadSanitizer. So their
 * atomics are relaxed, and what the scheduler promises to order is in plain fields. */
#pragma once

#include <stdatomic.h>

#include "probes/probe.h"
#include "scheduler/atomics.h"
#include "tools/trial/trial.h"

/* A leased context. */
struct scratch {
  _Atomic bool in_use;
  bool prepared;
  uint64_t uses;
};

struct totals {
  uint64_t wakeups, futile_wakeups, steals, cpu_ns;
};

struct play {
  const struct trial *trial;
  const struct graph *graph;
  struct brg_probe_source source;
  uint32_t round, rounds; /* counting from 1, and with the warm-ups */
  uint32_t *runs;         /* of each piece */
  struct {
    _Alignas(BRG_CACHE_LINE) _Atomic uint64_t pieces_done;
    unsigned wave;
  } stages[MAX_STAGES];
  _Atomic int64_t unreleased_contexts;

  struct totals totals; /* the scheduler keeps futile_wakeups and steals up to date */
  struct totals after_warm_up;
  uint64_t pause_began_ns, gaps;
  GArray *pauses; /* of uint64_t, one for each round */
};

/* The two schedulers. Each runs the rounds, with each pause between a begin and an end:
 *
 *   while (play_next_round(play)) do play_begin_pause(play), ..., play_end_pause(play) while (...)
 */
void play_on_brigade(struct play *play);
void play_on_abolished(struct play *play);

/* Checks the last round, and returns whether another is due. */
bool play_next_round(struct play *play);
/* Does the program's own work first. */
void play_begin_pause(struct play *play);
void play_end_pause(struct play *play);

/* Does one piece of a task. `scratch` is for a task that leases. */
void play_piece(struct play *play, const struct task *task, uint32_t piece,
                struct scratch *scratch);

/* Fails unless the bucket may be running packets now. */
void play_check_open(struct play *play, unsigned bucket);

/* For a bucket that has drained: the root of its next wave, or NULL. */
const struct task *play_next_wave(struct play *play, unsigned bucket);

void play_prepare(struct play *play, struct scratch *scratch);
void play_release(struct play *play, struct scratch *scratch);
