/* Random trials, each fixed by its seed and the command line. */
#pragma once

#include "tools/trial/request.h"

enum draw_size {
  DRAW_SMALL, /* a dozen packets and a few threads: for exploring interleavings */
  DRAW_LARGE,
};

/* One of `candidates`, with random values for the settings that the request leaves open. */
struct trial draw_trial(const struct request *request, const GArray *candidates, uint64_t seed,
                        enum draw_size size);

/* Runs the trial on its own graph, or else on one drawn from its seed. */
struct outcome draw_graph_and_run(struct trial trial, enum draw_size size);
