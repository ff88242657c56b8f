#include "bindings/libgc/table.h"

#include <stdlib.h>
#include <string.h>

enum { LEAST_CAPACITY = 64 };

static uintptr_t *entry_at(const struct table *table, size_t position) {
  return (void *)((char *)table->entries + (position & (table->capacity - 1)) * table->entry_bytes);
}

/* The key's entry, or else the place for it. */
static uintptr_t *probe(const struct table *table, uintptr_t key) {
  uintptr_t *vacancy = NULL;
  for (size_t position = key * UINT64_C(0x9e3779b97f4a7c15) >> 32;; position++) {
    uintptr_t *entry = entry_at(table, position);
    if (*entry == key) return entry;
    if (!vacancy && !table_holds(entry)) vacancy = entry;
    if (*entry == TABLE_EMPTY) return vacancy;
  }
}

void *table_find(const struct table *table, uintptr_t key) {
  uintptr_t *entry = table->count ? probe(table, key) : NULL;
  return entry && table_holds(entry) ? entry : NULL;
}

static bool rebuild(struct table *table) {
  struct table fresh = {table->entry_bytes, NULL, LEAST_CAPACITY, table->count, table->count};
  while (fresh.capacity < 2 * table->count) fresh.capacity *= 2;
  fresh.entries = calloc(fresh.capacity, fresh.entry_bytes);
  if (!fresh.entries) return false;
  for (size_t i = 0; i < table->capacity; i++) {
    const uintptr_t *entry = entry_at(table, i);
    if (table_holds(entry)) memcpy(probe(&fresh, *entry), entry, table->entry_bytes);
  }
  free(table->entries);
  *table = fresh;
  return true;
}

void *table_put(struct table *table, uintptr_t key) {
  /* Every pause reads the whole table, so it shrinks too. */
  bool sparse = table->capacity > LEAST_CAPACITY && table->count < table->capacity / 64;
  if ((sparse || table->filled >= table->capacity / 4 * 3) && !rebuild(table)) return NULL;
  uintptr_t *entry = probe(table, key);
  if (table_holds(entry)) return entry;
  table->filled += *entry == TABLE_EMPTY;
  table->count++;
  memset(entry, 0, table->entry_bytes);
  *entry = key;
  return entry;
}

void table_remove(struct table *table, void *entry) {
  *(uintptr_t *)entry = TABLE_REMOVED;
  table->count--;
}
