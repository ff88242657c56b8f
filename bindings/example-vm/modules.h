/* Loading source text. Each call is a safepoint, and returns a closure that runs what it loaded. */
#pragma once

#include "vm.h"

/* `path` lies outside the heap. If `text` is NULL, it is read from there. */
value load_module(struct thread *t, const char *path, const char *text, size_t length);

/* `name` is relative to the running code's file. Only a file's first import loads it. */
value import_module(struct thread *t, const char *name);
