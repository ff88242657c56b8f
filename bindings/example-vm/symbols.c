#include "symbols.h"

#include <stdlib.h>
#include <string.h>

#include "objects.h"

/* ---- The mutators' side ---- */

/* FNV-1a, and never 0. */
static uint32_t hash_of(value name) {
  uint32_t hash = 2166136261;
  for (size_t i = 0; i < count_of(name); i++) hash = (hash ^ (uint8_t)text_of(name)[i]) * 16777619;
  return hash ? hash : 1;
}

/* The name's entry, or the unused one where it would go. */
static struct symbol_entry *find(struct thread *t, value name, uint32_t hash) {
  const struct symbol_table *table = &t->vm->symbols;
  for (size_t i = hash;; i++) {
    struct symbol_entry *entry = &table->entries[i & (table->capacity - 1)];
    if (!entry->hash) return entry;
    if (entry->hash != hash || !entry->symbol) continue;
    /* Marking may be under way, and have found no other reference to this symbol. */
    value other = get(from_object(brg_weak_read(t->mutator, entry->symbol)), SYMBOL_NAME);
    if (count_of(other) == count_of(name) && !memcmp(text_of(other), text_of(name), count_of(name)))
      return entry;
  }
}

/* Drops the entries of dead symbols on the way, so the table shrinks as well as grows. */
static bool make_room(struct symbol_table *table) {
  if (table->used < table->capacity / 2) return true;
  size_t live = 0, capacity = 256;
  for (size_t i = 0; i < table->capacity; i++) live += table->entries[i].symbol != NULL;
  while (capacity < 4 * live) capacity *= 2;
  struct symbol_entry *entries = calloc(capacity, sizeof *entries);
  if (!entries) return false;
  for (size_t i = 0; i < table->capacity; i++) {
    if (!table->entries[i].symbol) continue;
    size_t place = table->entries[i].hash;
    while (entries[place & (capacity - 1)].hash) place++;
    entries[place & (capacity - 1)] = table->entries[i];
  }
  free(table->entries);
  table->entries = entries;
  table->used = live;
  table->capacity = capacity;
  return true;
}

value intern(struct thread *t, const value *name) {
  struct symbol_table *table = &t->vm->symbols;
  uint32_t hash = hash_of(*name);
  push(t, *name);
  push(t, from_integer(hash));
  push(t, ABSENT);
  value candidate = build(t, SYMBOL, SYMBOL_FIELDS); /* perhaps in vain, but outside the lock */

  pthread_mutex_lock(&table->lock);
  struct symbol_entry *entry = make_room(table) ? find(t, *name, hash) : NULL;
  if (entry && !entry->hash) {
    *entry = (struct symbol_entry){to_object(candidate), hash};
    table->used++;
  }
  brg_ref symbol = entry ? entry->symbol : NULL;
  pthread_mutex_unlock(&table->lock);
  if (!symbol) fail(t, "out of memory");
  return from_object(symbol);
}

value intern_text(struct thread *t, const char *text, size_t length) {
  value symbol = intern(t, push(t, new_string(t, text, length)));
  pop(t);
  return symbol;
}

bool define(struct thread *t, value symbol, value v) {
  pthread_mutex_lock(&t->vm->symbols.lock);
  struct symbol_entry *entry =
      find(t, get(symbol, SYMBOL_NAME), (uint32_t)to_integer(get(symbol, SYMBOL_HASH)));
  bool is_new = !entry->defined;
  entry->defined = true;
  set(t, symbol, SYMBOL_GLOBAL, v);
  pthread_mutex_unlock(&t->vm->symbols.lock);
  return is_new;
}

/* ---- The collector's side. These packets run in the pause, on whichever threads are awake. A
 * packet's words are a range of entries, which brg_range_next shares out, and the table. ---- */

enum { ENTRIES_AT_ONCE = 1024 };

struct entries {
  struct symbol_entry *first, *end;
};

static bool next_entries(struct brg_worker *worker, struct brg_packet *packet,
                         struct entries *entries) {
  const struct symbol_table *table = packet->words[2].pointer;
  /* A bucket's first packet was written before the table had a size, and stands for all of it. */
  if (packet->words[1].number > table->capacity) packet->words[1].number = table->capacity;
  struct brg_range piece;
  if (!brg_range_next(worker, packet, ENTRIES_AT_ONCE, &piece)) return false;
  *entries = (struct entries){table->entries + piece.from, table->entries + piece.to};
  return true;
}

static void visit_defined(void *data, struct brg_visitor *visitor) {
  const struct entries *entries = data;
  for (struct symbol_entry *entry = entries->first; entry < entries->end; entry++)
    if (entry->defined) brg_visit(visitor, &entry->symbol);
}

static void keep_globals(struct brg_worker *worker, struct brg_packet *packet) {
  for (struct entries entries; next_entries(worker, packet, &entries);)
    brg_trace_roots(worker, visit_defined, &entries);
}

static void sweep_symbols(struct brg_worker *worker, struct brg_packet *packet) {
  for (struct entries entries; next_entries(worker, packet, &entries);)
    for (struct symbol_entry *entry = entries.first; entry < entries.end; entry++)
      if (entry->symbol) entry->symbol = brg_survivor(worker, entry->symbol);
}

static bool add_bucket(struct brg_heap *heap, enum brg_heap_bucket after,
                       const struct brg_packet_kind *kind, struct symbol_table *table,
                       struct brg_error *error) {
  struct brg_packet start = {kind, {{0}, {UINTPTR_MAX}, {.pointer = table}}};
  return brg_heap_add_bucket(heap, after, start, error) != NULL;
}

bool symbols_join_collections(struct brg_heap *heap, struct symbol_table *table,
                              struct brg_error *error) {
  static const struct brg_packet_kind keeping = {"keep globals", keep_globals},
                                      sweeping = {"sweep symbols", sweep_symbols};
  return add_bucket(heap, BRG_BUCKET_TRACE, &keeping, table, error) &&
         add_bucket(heap, BRG_BUCKET_FINALIZE, &sweeping, table, error);
}
