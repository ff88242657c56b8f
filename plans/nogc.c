/* Allocates until the heap is full, and never collects: the first step of a port. */
#include "plans/plans.h"

const struct brg_plan brg_plan_nogc = {.name = "nogc", .never_collects = true};
