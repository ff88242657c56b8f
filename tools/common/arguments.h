/* Numbers on the command line. A bad one ends the program, as any error of argp's does. */
#pragma once

#include <argp.h>

#include "plans/options/values.h"

uint64_t count_argument(const struct argp_state *state, const char *flag, const char *text,
                        uint64_t least, uint64_t most);

/* A size or a time, spelt as in BRIGADE_OPTIONS. */
struct quantity_flag {
  const char *name, *values;
  const struct brg_option_type *type;
  uint64_t least, most;
};

uint64_t quantity_argument(const struct argp_state *state, struct quantity_flag flag,
                           const char *text);
