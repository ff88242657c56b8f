/* Where the command finds its other parts. The build tree is laid out like an install, and an
 * install may be moved, so both are found from the running program. */
#pragma once

/* The path of `name` in libexec/brigade/ (programs and data), or in lib/. Free it with g_free. */
char *installed_part(const char *name);
char *installed_library(const char *name);

/* The folder of Brigade's libgc.so.1, for LD_LIBRARY_PATH. If the loader would not find it there,
 * and so take the system's, this says why and returns NULL. */
char *installed_libgc_folder(void);
