/* Names native frames, from the modules' symbols and debug information. */
#pragma once

#include "tools/profile/model.h"

/* As the file gives it. */
struct native_frame {
  const char *module, *build_id, *function;
  uint64_t address;
};

/* Modules by path and build id. */
GHashTable *symbols_create(void);

/* Appends the frames at that address, innermost first: more than one where calls were inlined. A
 * module that is gone or has been rebuilt is not read, and gets a note. */
void symbols_resolve(GHashTable *modules, struct profile *profile,
                     const struct native_frame *native, GPtrArray *frames);
