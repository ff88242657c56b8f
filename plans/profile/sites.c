#include "plans/profile/sites.h"

#include <string.h>

#include "scheduler/support.h"

enum { CHUNK_BYTES = 256 << 10 };

struct brg_site_chunk {
  struct brg_site_chunk *next;
};

struct stack {
  struct brg_site_key key;
  const char *frames;
};

static uint64_t hash_of(const struct stack *stack) {
  uint64_t hash, word;
  _Static_assert(sizeof hash == sizeof stack->key, "a key has no padding");
  memcpy(&hash, &stack->key, sizeof hash);
  size_t at = 0;
  for (; at + sizeof word <= stack->key.length; at += sizeof word) {
    memcpy(&word, stack->frames + at, sizeof word);
    hash = ((hash << 23 | hash >> 41) ^ word) * UINT64_C(0x9e3779b97f4a7c15);
  }
  for (word = 0; at < stack->key.length; at++) word = word << 8 | (uint8_t)stack->frames[at];
  return brg_mix(hash ^ word);
}

static bool is_site_of(const struct brg_table_entry *entry, const void *wanted) {
  const struct brg_site *site = (const struct brg_site *)entry;
  const struct stack *stack = wanted;
  return memcmp(&site->key, &stack->key, sizeof site->key) == 0 &&
         memcmp(site->frames, stack->frames, site->key.length) == 0;
}

static struct brg_site *cut_site(struct brg_site_store *store, size_t length) {
  size_t bytes = brg_round_up(sizeof(struct brg_site) + length, _Alignof(struct brg_site));
  if (!store->chunks || store->used + bytes > CHUNK_BYTES) {
    struct brg_site_chunk *chunk = brg_map(CHUNK_BYTES);
    if (!chunk) return NULL;
    chunk->next = store->chunks;
    *store = (struct brg_site_store){chunk, sizeof *chunk};
  }
  store->used += bytes;
  return (struct brg_site *)(void *)((char *)store->chunks + store->used - bytes);
}

struct brg_site *brg_site_for(struct brg_sites *sites, struct brg_site_store *store,
                              struct brg_site_key key, const char *frames) {
  struct stack stack = {key, frames};
  uint64_t hash = hash_of(&stack);
  struct brg_site *site =
      (struct brg_site *)brg_table_find(&sites->table, hash, is_site_of, &stack);
  if (site || !(site = cut_site(store, key.length))) return site;
  site->key = key;
  memcpy(site->frames, frames, key.length);
  site->next = brg_load_relaxed(&sites->newest);
  /* Pairs with itself. The list is read with every lane locked. */
  while (!brg_cas_acq_rel(&sites->newest, &site->next, site)) {
  }
  brg_table_add(&sites->table, &site->entry, hash);
  return site;
}

void brg_site_apply(const struct brg_change *change,
                    const struct brg_peak_ticket tickets[BRG_MEASURES]) {
  struct brg_site *site = change->site;
  brg_lock(&site->lock);
  for (size_t i = 0; i < BRG_MEASURES; i++)
    if (change->bytes[i]) brg_share_add(&site->shares[i], tickets[i], change->bytes[i]);
  site->allocated += change->allocated;
  site->objects += change->objects;
  brg_unlock(&site->lock);
}

/* A share is below zero while a free has been flushed and its allocation has not. */
static uint64_t at_least_zero(int64_t bytes) { return bytes > 0 ? (uint64_t)bytes : 0; }

void brg_site_total(struct brg_site *site, const struct brg_peak_ticket latest[BRG_MEASURES]) {
  site->reported = (struct brg_site_totals){
      .peak = at_least_zero(brg_share_at_peak(&site->shares[BRG_HELD], latest[BRG_HELD])),
      .high_water = at_least_zero(brg_share_at_peak(&site->shares[BRG_USED], latest[BRG_USED])),
      .now = at_least_zero(site->shares[BRG_USED].now),
      .allocated = brg_min(site->allocated, INT64_MAX),
      .objects = (uint64_t)site->objects,
  };
}

void brg_site_store_destroy(struct brg_site_store *store) {
  for (struct brg_site_chunk *chunk = store->chunks, *next; chunk; chunk = next) {
    next = chunk->next;
    brg_unmap(chunk, CHUNK_BYTES);
  }
}
