#include "plans/roots/handles.h"

#include <stdlib.h>

#include "plans/heap/heap.h"

/* Enough that each page is a packet of its own. */
enum { PAGE_SLOTS = 2 * BRG_MAX_WHOLE_ARRAY };

struct brg_handle_page {
  struct brg_handle_page *next;
  size_t used; /* slots from here on have never been handed out */
  brg_slot slots[PAGE_SLOTS];
};

static brg_slot *take_slot(struct brg_handles *handles) {
  brg_slot *slot = handles->free;
  if (slot) {
    handles->free = (brg_slot *)((uintptr_t)*slot - 1);
    return slot;
  }
  if (!handles->pages || handles->pages->used == PAGE_SLOTS) {
    struct brg_handle_page *page = malloc(sizeof *page);
    if (!page) return NULL;
    page->next = handles->pages;
    page->used = 0;
    handles->pages = page;
  }
  return &handles->pages->slots[handles->pages->used++];
}

static brg_slot *create(struct brg_handles *handles, brg_ref ref) {
  brg_lock(&handles->lock);
  brg_slot *slot = take_slot(handles);
  brg_unlock(&handles->lock);
  if (slot) *slot = ref;
  return slot;
}

static void destroy(struct brg_handles *handles, brg_slot *slot) {
  if (!slot) return;
  brg_lock(&handles->lock);
  *slot = (brg_ref)((uintptr_t)handles->free + 1);
  handles->free = slot;
  brg_unlock(&handles->lock);
}

brg_slot *brg_handle_create(struct brg_mutator *mutator, brg_ref ref) {
  return create(&brg_member_of(mutator)->heap->handles, ref);
}

void brg_handle_destroy(struct brg_mutator *mutator, brg_slot *handle) {
  destroy(&brg_member_of(mutator)->heap->handles, handle);
}

struct brg_pin *brg_pin(struct brg_mutator *mutator, brg_ref ref) {
  return (struct brg_pin *)create(&brg_member_of(mutator)->heap->pins, ref);
}

void brg_unpin(struct brg_mutator *mutator, struct brg_pin *pin) {
  destroy(&brg_member_of(mutator)->heap->pins, (brg_slot *)pin);
}

brg_ref brg_alloc_immortal(struct brg_mutator *mutator, enum brg_kind kind, size_t bytes) {
  brg_ref ref = brg_alloc_slow(mutator, kind, bytes);
  return ref && brg_pin(mutator, ref) ? ref : NULL;
}

static void visit_used(void *first, size_t count, struct brg_visitor *visitor) {
  for (brg_slot *slot = first; count > 0; slot++, count--)
    if (!((uintptr_t)*slot & 1)) brg_visit(visitor, slot);
}

void brg_handles_visit(const struct brg_handles *handles, struct brg_visitor *visitor) {
  static const struct brg_element element = {sizeof(brg_slot), visit_used};
  for (struct brg_handle_page *page = handles->pages; page; page = page->next)
    brg_visit_elements(visitor, page->slots, page->used, &element);
}

void brg_handles_destroy(struct brg_handles *handles) {
  for (struct brg_handle_page *page = handles->pages, *next; page; page = next) {
    next = page->next;
    free(page);
  }
}
