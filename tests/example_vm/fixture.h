/* Runs scripts in the example VM, and checks what they print. */
#pragma once

#include "bindings/example-vm/vm.h"
#include "tests/support/suite.h"

#define FOR_EACH(plan)                                \
  for (size_t index = 0; brg_plan_at(index); index++) \
    for (const struct brg_plan *(plan) = brg_plan_at(index); (plan); (plan) = NULL)

struct session {
  struct vm *vm;
  char options[256];
  char *printed;
  size_t length, checked;
};

/* `argument` is the scripts' only one, or NULL. Aborts if the VM cannot be made. */
__attribute__((format(printf, 4, 5))) void begin(struct session *session, unsigned threads,
                                                 const char *argument, const char *options, ...);
void end(struct session *session);

/* Runs the script as if it lay among the programs, in "test.sexp". The outcome is what it printed
 * and then any error, with no folder in that and no last newline. A mismatch is shown. */
bool gives(struct session *session, const char *script, const char *outcome);

/* After a full collection. */
uint64_t live_bytes(struct session *session);
