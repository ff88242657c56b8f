/* Reads a profile of this release or any earlier one. Fields that it does not know are ignored. */
#pragma once

#include "tools/profile/model.h"

bool profile_read(struct profile *profile, const char *path, GError **error);
