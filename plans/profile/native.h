/* What the process knows of a code address. `brigade profile` finds the rest in the module. */
#pragma once

#include <limits.h>
#include <stdint.h>

/* Text that is not known is empty. */
struct brg_native_place {
  const char *function; /* only if it is exported */
  uintptr_t address;    /* as in the module's file */
  char build_id[129];   /* in hexadecimal */
  char module[PATH_MAX];
};

void brg_native_locate(const void *address, struct brg_native_place *place);
