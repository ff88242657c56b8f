/* Where a report goes. */
#pragma once

#include "plans/profile/profile.h"

/* Sets the profile's path, and fails now if a report could not be written there. */
enum brg_status brg_profile_choose_file(struct brg_profile *profile, const char *path,
                                        struct brg_error *error);

/* Writes a report to `path`, or with NULL to the profile's own file. It uses malloc and stdio. */
enum brg_status brg_profile_save(struct brg_profile *profile, const char *path,
                                 const char *occasion, struct brg_error *error);
