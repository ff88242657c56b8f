/* The command line that `brigade stress` and `brigade sim` share. */
#pragma once

#include "tools/common/arguments.h"
#include "tools/trial/trial.h"

/* A setting or a policy's parameter, with the values to try. */
struct axis {
  char *name;
  enum setting setting; /* NOT_A_SETTING for a parameter */
  GArray *values;       /* of double */
};

struct request {
  bool simulated;
  struct settings settings; /* the initial values, but for the seed */
  GArray *axes;             /* of struct axis: all that was given, even with one value */
  GPtrArray *sources;       /* scenarios, files and traces, as typed */
  GPtrArray *policies;      /* as typed */
  GPtrArray *graphs;        /* of struct graph, once loaded */
  uint64_t collection;
  bool json, print_graph;
  const char *html, *timeline;
};

/* Reads the arguments, of which `own` takes the program's own. Exits if they are bad. */
void request_parse(struct request *request, const struct argp *own, void *own_input, int argc,
                   char **argv);
void request_destroy(struct request *request);

bool request_fixes(const struct request *request, enum setting setting);

/* Gives these to a request that names no graph, or no policy. For no scenarios, its graph is NULL.
 */
void request_fill_in(struct request *request, enum scenario_set graphs, const char *policy);

/* For a run that measures no graph. */
void request_refuse_reports(const struct request *request);
