/* The functions that are written in C. Both calls are safepoints. */
#pragma once

#include "vm.h"

void define_primitives(struct thread *t);

/* The arguments are on top of the stack. It may leave more there. */
value call_primitive(struct thread *t, value primitive, value *arguments, size_t count);
