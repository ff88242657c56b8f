/* The objects that are roots until they are freed. Busy threads add and remove at once, without a
 * lock. */
#pragma once

#include <brigade/visit.h>

void uncollectable_start(void);
void uncollectable_add(void *object);
void uncollectable_remove(void *object);
void uncollectable_visit(struct brg_visitor *visitor);
