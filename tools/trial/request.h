/* The command line that `brigade stress` and `brigade sim` share. */
#pragma once

#include <argp.h>
#include <glib.h>

#include "tools/trial/trial.h"

/* A setting or a policy's parameter, with the values to try. */
struct axis {
  char *name;
  int setting;    /* -1 for a parameter */
  GArray *values; /* of double */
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

/* Exits unless `text` is a whole number from `least` to `most`. */
uint64_t request_whole_number(const char *flag, const char *text, uint64_t least, uint64_t most);

bool request_fixes(const struct request *request, int setting);

/* Every combination of graph, values and policy, as an array of struct trial. Where the request
 * names no graph or policy, it gains the defaults given. */
GArray *request_trials(struct request *request, enum scenario_set graphs, const char *policy);

/* For a run that checks, and measures nothing. */
void request_refuse_reports(const struct request *request);
