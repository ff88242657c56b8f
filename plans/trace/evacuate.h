/* Moves the objects of condemned blocks, through leased copy contexts. */
#pragma once

#include "plans/trace/marker.h"

/* Describes the copy contexts, which are released in `release_in`. */
struct brg_context_set_spec brg_copy_context_spec(struct brg_bucket *release_in);

/* Moves an object of a condemned block, or marks it to stay, and returns its address from now on. A
 * copy is left unmarked, for the caller to visit. */
brg_ref brg_evacuate(struct brg_visitor *visitor, struct brg_block *block, brg_ref object);

/* Where an object of a condemned block has moved to, or NULL. */
brg_ref brg_forwarding_address(const struct brg_trace *trace, brg_ref object);
