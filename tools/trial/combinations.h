/* The trials that a request stands for. */
#pragma once

#include "tools/trial/request.h"

/* Every combination of graph, values and policy, as an array of struct trial. Where the request
 * names no graph or policy, it gains the defaults given. */
GArray *request_trials(struct request *request, enum scenario_set graphs, const char *policy);

/* The value that the trial takes on one of the request's axes. */
double trial_axis_value(const struct trial *trial, const GArray *axes, unsigned axis);
