/* Root slots at fixed addresses, for handles and pins. Running mutators hold the lock. */
#pragma once

#include <brigade/roots.h>

#include "scheduler/lock.h"

struct brg_handles {
  struct brg_lock lock;
  struct brg_handle_page *pages;
  brg_slot *free; /* a free slot holds the next one's address, plus one */
};

/* Free slots that one mutator keeps, to spare the lock. */
struct brg_spare_handles {
  brg_slot *free;
  size_t count;
};

/* A slot that holds `ref`, or NULL if the system refuses memory. */
brg_slot *brg_handles_take(struct brg_handles *handles, struct brg_spare_handles *spare,
                           brg_ref ref);
void brg_handles_give_back(struct brg_handles *handles, struct brg_spare_handles *spare,
                           brg_slot *slot);

/* Gives back all of the spare slots but `keep`. */
void brg_handles_trim_spare(struct brg_handles *handles, struct brg_spare_handles *spare,
                            size_t keep);

void brg_handles_visit(const struct brg_handles *handles, struct brg_visitor *visitor);
void brg_handles_destroy(struct brg_handles *handles);
