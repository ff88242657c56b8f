/* The visits that <brigade/visit.h> leaves to the library. */
#pragma once

#include <brigade/visit.h>

/* Marks or moves any object, and returns its address. No word is held. */
brg_ref brg_visit_now(struct brg_visitor *visitor, brg_ref object);
