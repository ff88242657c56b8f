/* A table of ephemerons, by open addressing. The collector empties an entry whose key has died; its
 * hash stays, so that searches go on past it, until the table is next rebuilt. */
#include "weak_maps.h"

#include "objects.h"

/* The last two are under the lock. At most half of the table is used. */
enum { WEAK_MAP_LOCK, WEAK_MAP_TABLE, WEAK_MAP_USED, WEAK_MAP_FIELDS };

static struct weak_entry *entries_of(value table) {
  return (struct weak_entry *)to_object(table)->fields;
}

static value new_table(struct thread *t, size_t keys) {
  size_t capacity = 8;
  while (capacity < 4 * keys) capacity *= 2;
  return from_object(allocate(t, WEAK_TABLE, capacity, capacity * sizeof(struct weak_entry)));
}

value new_weak_map(struct thread *t) {
  push(t, new_lock(t));
  push(t, new_table(t, 0));
  push(t, from_integer(0));
  return build(t, WEAK_MAP, WEAK_MAP_FIELDS);
}

/* An address would not do: objects move. */
static uint64_t hash_of(struct thread *t, value key) {
  if (!object_or_null(key)) fail(t, "a weak map's key cannot be %s", describe(key));
  uint64_t hash = brg_identity_hash(t->mutator, to_object(key));
  if (!hash) fail(t, "out of memory");
  return hash;
}

/* The key's entry, or the unused one where it would go. */
static struct weak_entry *find(struct thread *t, value table, brg_ref key, uint64_t hash) {
  for (uint64_t i = hash;; i++) {
    struct weak_entry *entry = &entries_of(table)[i & (count_of(table) - 1)];
    if (!entry->hash) return entry;
    if (entry->hash == hash && brg_ephemeron_key(t->mutator, &entry->ephemeron) == key)
      return entry;
  }
}

value weak_map_get(struct thread *t, value map, value key) {
  uint64_t hash = hash_of(t, key);
  lock(get(map, WEAK_MAP_LOCK));
  const struct weak_entry *entry = find(t, get(map, WEAK_MAP_TABLE), to_object(key), hash);
  brg_ref box = brg_ephemeron_value(t->mutator, &entry->ephemeron);
  unlock(get(map, WEAK_MAP_LOCK));
  return box ? box->fields[0] : ABSENT;
}

size_t weak_map_count(struct thread *t, value map) {
  size_t count = 0;
  lock(get(map, WEAK_MAP_LOCK));
  value table = get(map, WEAK_MAP_TABLE);
  for (size_t i = 0; i < count_of(table); i++)
    count += brg_ephemeron_key(t->mutator, &entries_of(table)[i].ephemeron) != NULL;
  unlock(get(map, WEAK_MAP_LOCK));
  return count;
}

/* Under the lock. False if the table is full. */
static bool put(struct thread *t, value map, brg_ref key, uint64_t hash, brg_ref box) {
  value table = get(map, WEAK_MAP_TABLE);
  struct weak_entry *entry = find(t, table, key, hash);
  if (!entry->hash) {
    intptr_t used = to_integer(get(map, WEAK_MAP_USED));
    if ((size_t)used == count_of(table) / 2) return false;
    set(t, map, WEAK_MAP_USED, from_integer(used + 1));
    entry->hash = hash;
  }
  brg_ephemeron_set(t->mutator, to_object(table), &entry->ephemeron, key, box);
  return true;
}

/* Replaces a full table, unless another thread does so first. A full one gains no keys, so its
 * successor has room for all that it holds. Safepoint. */
static void rebuild(struct thread *t, const value *map, const value *full) {
  value table = new_table(t, weak_map_count(t, *map));
  lock(get(*map, WEAK_MAP_LOCK));
  if (compare_and_set(t, *map, WEAK_MAP_TABLE, *full, table)) {
    set(t, *map, WEAK_MAP_USED, from_integer(0));
    for (size_t i = 0; i < count_of(*full); i++) {
      const struct weak_entry *old = &entries_of(*full)[i];
      brg_ref key = brg_ephemeron_key(t->mutator, &old->ephemeron);
      if (key) put(t, *map, key, old->hash, brg_ephemeron_value(t->mutator, &old->ephemeron));
    }
  }
  unlock(get(*map, WEAK_MAP_LOCK));
}

void weak_map_set(struct thread *t, const value *map, const value *key, const value *v) {
  uint64_t hash = hash_of(t, *key);
  push(t, *v);
  value *box = push(t, build(t, BOX, 1)), *table = push(t, NIL);
  for (;;) {
    lock(get(*map, WEAK_MAP_LOCK));
    *table = get(*map, WEAK_MAP_TABLE);
    bool done = put(t, *map, to_object(*key), hash, to_object(*box));
    unlock(get(*map, WEAK_MAP_LOCK));
    if (done) break;
    rebuild(t, map, table);
  }
  t->top = box;
}
