/* A report's text: JSON, in the format that docs/profiling.md fixes. */
#pragma once

#include <stdio.h>

#include "plans/profile/profile.h"

/* With `writing`. Fails if there is no memory. */
bool brg_profile_print(struct brg_profile *profile, const char *occasion, FILE *out);
