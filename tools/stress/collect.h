/* Real collections under a trial's policy and faults. */
#pragma once

#include "tools/trial/trial.h"

/* Runs a random program on a verified heap, with a plan and a size drawn from the trial's seed.
 * Returns the number of collections. */
uint64_t collect_under(const struct trial *trial);
