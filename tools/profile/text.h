/* A profile as text. */
#pragma once

#include <stdio.h>

#include "tools/profile/model.h"

void profile_print_totals(const struct profile *profile, FILE *out);

/* The `count` largest sites. Stacks whose innermost `depth` frames agree count as one. */
void profile_print_top(const struct profile *profile, enum measure measure, unsigned count,
                       unsigned depth, FILE *out);

/* A line for each stack, outermost frame first, as flame-graph tools read it. */
void profile_print_folded(struct profile *profile, enum measure measure, FILE *out);
