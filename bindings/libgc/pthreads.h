/* The wrappers that <gc.h> puts in place of the pthread calls. */
#pragma once

#include <brigade/visit.h>

/* Visits what finished threads have returned, until they are joined. */
void pthreads_visit_results(struct brg_visitor *visitor);
