/* The symbol table. It lies outside the heap, and is no root: a symbol that names a global variable
 * lasts for good, and any other only while something refers to it. */
#pragma once

#include <pthread.h>

#include "value.h"

struct thread;

struct symbol_entry {
  brg_ref symbol; /* NULL once it has died */
  uint32_t hash;  /* 0 if the entry was never used */
  bool defined;
};

/* Open addressing: used <= capacity / 2, and capacity is 0 or a power of two. */
struct symbol_table {
  pthread_mutex_t lock; /* packets do without, since no stopped thread holds it */
  struct symbol_entry *entries;
  size_t used, capacity;
};

/* Adds the table's two buckets to each of the heap's collections. */
bool symbols_join_collections(struct brg_heap *heap, struct symbol_table *table,
                              struct brg_error *error);

/* The one symbol with that name. Both are safepoints. */
value intern(struct thread *t, const value *name);
value intern_text(struct thread *t, const char *text, size_t length);

/* Sets a global variable, and returns whether it is new. */
bool define(struct thread *t, value symbol, value v);
