/* Finds the pointers in objects and ranges. */
#pragma once

#include <brigade/conservative.h>

/* Of words in objects and static data. Those on stacks always have BRG_ANY_BYTE. */
extern enum brg_reach heap_reach;

/* The binding's `scan` and `trace_loop`. */
void scan_object(brg_ref object, struct brg_visitor *visitor);
void scan_objects(struct brg_tracer *tracer);

/* Visits the aligned words of [from, to), which stay in place until the pause ends. */
void visit_range(struct brg_visitor *visitor, const void *from, const void *to,
                 enum brg_reach reach);

/* With heap_reach. */
void visit_word(struct brg_visitor *visitor, const brg_any_word *word);
