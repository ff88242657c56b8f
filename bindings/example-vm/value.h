/* Values, and the layout of every object. */
#pragma once

#include <brigade/brigade.h>

/* By its low three bits:  000 an object, or nil if all are zero   xx1 a 63-bit integer
 *                         010 a constant                          100 a primitive's index
 * Objects are born zeroed, so a new one is full of nil and can be scanned at once. */
typedef struct {
  uintptr_t bits;
} value;

enum { TAG_BITS = 3, TAG_MASK = 7, TAG_CONSTANT = 2, TAG_PRIMITIVE = 4 };

#define NIL ((value){0})
#define FALSE_VALUE ((value){0 << TAG_BITS | TAG_CONSTANT})
#define TRUE_VALUE ((value){1 << TAG_BITS | TAG_CONSTANT})
#define ABSENT ((value){2 << TAG_BITS | TAG_CONSTANT}) /* no script ever sees it */

#define MAX_INTEGER (INTPTR_MAX >> 1)
#define MIN_INTEGER (INTPTR_MIN >> 1)

/* clang-format off */
enum type {
  STRING, LOCK, /* leaves; `count` is a string's bytes */
  WEAK_TABLE,   /* `count` weak entries */
  /* The rest are `count` values, named below. */
  PAIR, VECTOR, SYMBOL, CLOSURE, INSTANCE, WEAK_MAP, TASK,
  BOX, CODE, SCOPE, FRAME, EMPTY_MAP, SINGLE_MAP, ARRAY_MAP, HASH_MAP,
};
/* clang-format on */

enum { PAIR_FIRST, PAIR_REST, PAIR_FIELDS };
enum { SYMBOL_NAME, SYMBOL_HASH, SYMBOL_GLOBAL, SYMBOL_FIELDS };
enum { CLOSURE_CODE, CLOSURE_SCOPE, CLOSURE_FIELDS };
enum { CODE_NAME, CODE_FILE, CODE_ARITY, CODE_INSTRUCTIONS };
enum { SCOPE_PARENT, SCOPE_VARIABLES };
enum { FRAME_CALLER, FRAME_CODE, FRAME_PC, FRAME_SCOPE, FRAME_DEPTH, FRAME_OPERANDS };
enum { INSTANCE_MAP, INSTANCE_FIELDS };

/* The library leaves this struct to the VM; brg_ref points to it. */
struct brg_object {
  enum type type;
  uint32_t count;
  value fields[];
};

struct weak_entry {
  struct brg_ephemeron ephemeron; /* its value is a BOX, since it must be a plain reference */
  uint64_t hash;                  /* of the key, even once that has died; 0 if never used */
};

static inline value from_integer(intptr_t number) { return (value){(uintptr_t)number << 1 | 1}; }
static inline value from_bool(bool truth) { return truth ? TRUE_VALUE : FALSE_VALUE; }
static inline value from_object(brg_ref object) { return (value){(uintptr_t)object}; }

static inline intptr_t to_integer(value v) { return (intptr_t)v.bits >> 1; }
static inline brg_ref to_object(value v) { return (brg_ref)v.bits; }
static inline brg_ref object_or_null(value v) { return v.bits & TAG_MASK ? NULL : to_object(v); }
static inline char *text_of(value string) { return (char *)to_object(string)->fields; }
static inline size_t count_of(value object) { return to_object(object)->count; }

static inline bool same(value a, value b) { return a.bits == b.bits; }
static inline bool is_nil(value v) { return same(v, NIL); }
static inline bool is_true(value v) { return !is_nil(v) && !same(v, FALSE_VALUE); }
static inline bool is_integer(value v) { return v.bits & 1; }
static inline bool is_primitive(value v) { return (v.bits & TAG_MASK) == TAG_PRIMITIVE; }
static inline bool is_a(value v, enum type type) {
  return object_or_null(v) && to_object(v)->type == type;
}

/* Pairs with set and compare_and_set: whoever sees an object also sees it initialised. */
static inline value load(const value *slot) {
  return (value){__atomic_load_n(&slot->bits, __ATOMIC_ACQUIRE)};
}

static inline value get(value object, size_t field) {
  return load(&to_object(object)->fields[field]);
}
