/* References, slots, and the geometry that inline code shares with the library. */
#pragma once

#include <brigade/base.h>

/* The address of an object's first byte, or NULL. The library knows nothing of what is there and
 * leaves the struct undefined. A VM that defines it needs no casts. */
typedef struct brg_object *brg_ref;

/* A place that holds a plain reference. Any pointer field may be cast to `brg_slot *`. */
typedef brg_ref __attribute__((may_alias)) brg_slot;

enum {
  BRG_GRANULE = 16, /* the alignment of every object, and the unit of sizes */
  BRG_CARD_BYTES = 256,
  BRG_BLOCK_BYTES = 32768,
  BRG_MAX_SMALL_BYTES = 8192,
  BRG_SIZE_CLASSES = 56,
};

/* With the option move-everything, what an object has moved out of is filled with this. */
enum { BRG_POISON_BYTE = 0xdb };

enum brg_kind {
  BRG_SCANNED, /* may hold references; born zeroed */
  BRG_LEAF,    /* holds none, and is never scanned; born with any contents */
  /* From here on, a VM's own. They are as BRG_SCANNED, but lie in blocks apart, so a scan can tell
   * the kind from the address: see brg_cell_at. */
  BRG_OWN_KIND,
  BRG_KINDS = 16,
};

struct brg_size_class {
  size_t index;
  size_t cell_bytes;
};

/* For 1 to BRG_MAX_SMALL_BYTES. Each multiple of 16 up to 256, then eight to a doubling. */
BRG_INLINE struct brg_size_class brg_size_class_of(size_t bytes) {
  size_t last = (bytes - 1) / BRG_GRANULE;
  size_t shift = (size_t)(60 - __builtin_clzll(last | 8));
  struct brg_size_class size = {shift * 8 + (last >> shift),
                                (((last >> shift) + 1) << shift) * BRG_GRANULE};
  return size;
}
