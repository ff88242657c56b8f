/* Loading source text. Each call is a safepoint. */
#pragma once

#include "vm.h"

/* Returns a closure that runs the text. `path` lies outside the heap. If `text` is NULL, it is read
 * from there. */
value load_module(struct thread *t, const char *path, const char *text, size_t length);

/* False if the file has been noted before, under any path. */
bool note_loading(struct thread *t, const char *path);

/* `name` is relative to the running code's file. Only a file's first import loads it. */
value import_module(struct thread *t, const char *name);
