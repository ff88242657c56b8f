/* What the clients of libgc's interface share. A conservative collector may keep a few dead
 * objects, so a test makes COUNT, and expects all of the live ones to stay and MOST of the others
 * to go. */
#pragma once

#define GC_THREADS
#define GC_NO_THREAD_REDIRECTS
#include <gc/gc.h>
#include <gc/gc_inline.h>
#include <gc/gc_mark.h>
#include <gc/gc_typed.h>
#include <stdbool.h>

#include "tests/support/suite.h"

enum { COUNT = 200, MOST = 180 };

/* A new object, whose death `count_dead` will see. */
void *watched(size_t bytes);
void *watch(void *object);

/* Collects, and returns how many of the objects watched since the last call have died. */
size_t count_dead(void);

/* Allocates and overwrites garbage of many sizes. */
void churn(size_t bytes);

int client_main(int argc, char **argv, const struct brg_test *tests);
