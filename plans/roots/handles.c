#include "plans/roots/handles.h"

#include <stdlib.h>

/* Enough that each page is a packet of its own. */
enum { PAGE_SLOTS = 2 * BRG_MAX_WHOLE_ARRAY, BATCH_SLOTS = 64 };

struct brg_handle_page {
  struct brg_handle_page *next;
  size_t used; /* slots from here on have never been handed out */
  brg_slot slots[PAGE_SLOTS];
};

static void push(brg_slot **list, brg_slot *slot) {
  *slot = (brg_ref)((uintptr_t)*list + 1);
  *list = slot;
}

static brg_slot *pop(brg_slot **list) {
  brg_slot *slot = *list;
  *list = (brg_slot *)((uintptr_t)*slot - 1);
  return slot;
}

static brg_slot *take_slot(struct brg_handles *handles) {
  if (handles->free) return pop(&handles->free);
  if (!handles->pages || handles->pages->used == PAGE_SLOTS) {
    struct brg_handle_page *page = malloc(sizeof *page);
    if (!page) return NULL;
    page->next = handles->pages;
    page->used = 0;
    handles->pages = page;
  }
  return &handles->pages->slots[handles->pages->used++];
}

static void hand_out(struct brg_handles *handles, struct brg_spare_handles *spare) {
  brg_lock(&handles->lock);
  for (brg_slot *slot; spare->count < BATCH_SLOTS && (slot = take_slot(handles)); spare->count++)
    push(&spare->free, slot);
  brg_unlock(&handles->lock);
}

void brg_handles_trim_spare(struct brg_handles *handles, struct brg_spare_handles *spare,
                            size_t keep) {
  if (spare->count <= keep) return;
  brg_lock(&handles->lock);
  for (; spare->count > keep; spare->count--) push(&handles->free, pop(&spare->free));
  brg_unlock(&handles->lock);
}

brg_slot *brg_handles_take(struct brg_handles *handles, struct brg_spare_handles *spare,
                           brg_ref ref) {
  if (!spare->count) hand_out(handles, spare);
  if (!spare->count) return NULL;
  spare->count--;
  brg_slot *slot = pop(&spare->free);
  *slot = ref;
  return slot;
}

void brg_handles_give_back(struct brg_handles *handles, struct brg_spare_handles *spare,
                           brg_slot *slot) {
  if (!slot) return;
  push(&spare->free, slot);
  if (++spare->count > 2 * (size_t)BATCH_SLOTS) brg_handles_trim_spare(handles, spare, BATCH_SLOTS);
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
