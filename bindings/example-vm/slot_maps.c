#include "slot_maps.h"

#include "objects.h"

enum { KEY, VALUE, ENTRY_FIELDS };        /* a single map is just one entry */
enum { MAP_LOCK, MAP_USED, MAP_ENTRIES }; /* the larger forms */

value new_instance(struct thread *t) {
  push(t, t->vm->empty_map);
  return build(t, INSTANCE, INSTANCE_FIELDS);
}

value new_large_map(struct thread *t, size_t capacity, const value *map_lock) {
  brg_ref map = new_object(t, capacity <= MAX_ARRAY_ENTRIES ? ARRAY_MAP : HASH_MAP,
                           MAP_ENTRIES + capacity * ENTRY_FIELDS);
  map->fields[MAP_LOCK] = *map_lock;
  map->fields[MAP_USED] = from_integer(0);
  return from_object(map);
}

static size_t capacity_of(value map) { return (count_of(map) - MAP_ENTRIES) / ENTRY_FIELDS; }
static size_t used_in(value map) { return (size_t)to_integer(get(map, MAP_USED)); }

/* The first field of the key's entry, or of the free one where it would go; 0 in a full array. */
static inline size_t find(value map, value key) {
  size_t capacity = capacity_of(map);
  size_t start = to_object(map)->type == HASH_MAP ? (size_t)to_integer(get(key, SYMBOL_HASH)) : 0;
  for (size_t i = start; i < start + capacity; i++) {
    size_t entry = MAP_ENTRIES + (i & (capacity - 1)) * ENTRY_FIELDS;
    value found = get(map, entry + KEY);
    if (same(found, key) || is_nil(found)) return entry;
  }
  return 0;
}

value get_property(value instance, value key) {
  value map = get(instance, INSTANCE_MAP);
  if (to_object(map)->type == EMPTY_MAP) return ABSENT;
  if (to_object(map)->type == SINGLE_MAP)
    return same(get(map, KEY), key) ? get(map, VALUE) : ABSENT;
  size_t entry = find(map, key);
  return entry && same(get(map, entry + KEY), key) ? get(map, entry + VALUE) : ABSENT;
}

size_t count_properties(value instance) {
  value map = get(instance, INSTANCE_MAP);
  if (is_a(map, EMPTY_MAP)) return 0;
  return is_a(map, SINGLE_MAP) ? 1 : used_in(map);
}

/* Into a larger form that is locked, or that no other thread can see. False if it is full. */
static bool put(struct thread *t, value map, value key, value v) {
  size_t entry = find(map, key);
  if (!entry) return false;
  bool is_new = is_nil(get(map, entry + KEY));
  if (is_new && is_a(map, HASH_MAP) && used_in(map) == capacity_of(map) / 2) return false;
  set(t, map, entry + VALUE, v);
  if (!is_new) return true;
  set(t, map, entry + KEY, key);
  set(t, map, MAP_USED, from_integer((intptr_t)used_in(map) + 1));
  return true;
}

/* Each of these fails, to be tried again, if another thread has replaced `map` meanwhile. */

static bool replace_small_map(struct thread *t, const value *instance, const value *map,
                              const value *key, const value *v) {
  value next;
  if (is_a(*map, EMPTY_MAP) || same(get(*map, KEY), *key)) {
    push(t, *key);
    push(t, *v);
    next = build(t, SINGLE_MAP, ENTRY_FIELDS);
  } else {
    next = new_large_map(t, FIRST_ARRAY_ENTRIES, push(t, new_lock(t)));
    put(t, next, get(*map, KEY), get(*map, VALUE));
    put(t, next, *key, *v);
  }
  return compare_and_set(t, *instance, INSTANCE_MAP, *map, next);
}

static bool update_large_map(struct thread *t, const value *instance, const value *map,
                             const value *key, const value *v) {
  const value *map_lock = push(t, get(*map, MAP_LOCK));
  lock(*map_lock);
  bool current = same(get(*instance, INSTANCE_MAP), *map), done = current && put(t, *map, *key, *v);
  unlock(*map_lock);
  if (done || !current) return done;

  /* The map is full. Allocating is a safepoint, so it happens between two turns at the lock. */
  size_t capacity = capacity_of(*map);
  value next = new_large_map(t, capacity * (capacity == MAX_ARRAY_ENTRIES ? 4 : 2), map_lock);
  lock(*map_lock);
  for (size_t entry = MAP_ENTRIES; entry < count_of(*map); entry += ENTRY_FIELDS)
    if (!is_nil(get(*map, entry + KEY)))
      put(t, next, get(*map, entry + KEY), get(*map, entry + VALUE));
  put(t, next, *key, *v);
  done = compare_and_set(t, *instance, INSTANCE_MAP, *map, next);
  unlock(*map_lock);
  return done;
}

void set_property(struct thread *t, const value *instance, const value *key, const value *v) {
  for (bool done = false; !done;) {
    value *map = push(t, get(*instance, INSTANCE_MAP));
    done = is_a(*map, EMPTY_MAP) || is_a(*map, SINGLE_MAP)
               ? replace_small_map(t, instance, map, key, v)
               : update_large_map(t, instance, map, key, v);
    t->top = map;
  }
}
