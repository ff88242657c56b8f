/* Root slots at fixed addresses, for handles and pins. Running mutators hold the lock. */
#pragma once

#include <brigade/roots.h>

#include "scheduler/lock.h"

struct brg_handles {
  struct brg_lock lock;
  struct brg_handle_page *pages;
  brg_slot *free; /* a free slot holds the next one's address, plus one */
};

void brg_handles_visit(const struct brg_handles *handles, struct brg_visitor *visitor);
void brg_handles_destroy(struct brg_handles *handles);
