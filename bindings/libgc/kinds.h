/* Kinds of objects, and the descriptors that say which of their words may be pointers. */
#pragma once

#include <brigade/conservative.h>

#define KIND_UNCOLLECTABLE ((enum brg_kind)BRG_OWN_KIND)
#define KIND_UNCOLLECTABLE_LEAF ((enum brg_kind)(BRG_OWN_KIND + 1))
#define KIND_TYPED ((enum brg_kind)(BRG_OWN_KIND + 2)) /* its last word is its descriptor */
#define KIND_TYPED_ARRAY \
  ((enum brg_kind)(BRG_OWN_KIND + 3))                      /* and before that, an element's bytes */
#define KIND_OF_CLIENT ((enum brg_kind)(BRG_OWN_KIND + 4)) /* the first from GC_new_kind */

/* From a client's number to Brigade's, or back. They differ only in the order of the first two. */
static inline int translate_kind(int kind) { return kind < BRG_OWN_KIND ? kind ^ 1 : kind; }

/* Ends the process unless the client's number is that of a kind. */
enum brg_kind kind_numbered(int number);

static inline bool is_uncollectable(enum brg_kind kind) {
  return kind == KIND_UNCOLLECTABLE || kind == KIND_UNCOLLECTABLE_LEAF;
}

/* Scans an object of a kind from KIND_TYPED on. */
void scan_described(struct brg_cell cell, struct brg_visitor *visitor);
