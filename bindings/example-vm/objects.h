/* Strings, lists, locks and printing. */
#pragma once

#include "vm.h"

/* Safepoint, so `text` must lie outside the heap. If it is NULL, the caller fills the string in. */
value new_string(struct thread *t, const char *text, size_t length);

/* Pops the items, of which the last is on top. Safepoint. */
value build_list(struct thread *t, size_t length);

/* A lock is an object like any other, and so needs no finalizer. Making one is a safepoint. */
value new_lock(struct thread *t);
void lock(value object);
void unlock(value object);

const char *type_name(enum type type);
const char *describe(value v); /* such as "a pair" */
void print_value(FILE *out, value v);
