/* Turns a syntax tree into code objects. */
#pragma once

#include "reader.h"
#include "vm.h"

/* A closure without parameters that runs the forms. `file` lies outside the heap. Safepoint. */
value compile_module(struct thread *t, const char *file, const struct syntax *forms);
