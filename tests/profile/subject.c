/* A program to profile by its native stacks. It exits without destroying its heap. */
#include <brigade/brigade.h>

struct brg_object {
  brg_ref next;
};

static brg_ref list;

static void scan(brg_ref object, struct brg_visitor *visitor) { brg_visit(visitor, &object->next); }

static void global_roots(void *vm, struct brg_visitor *visitor) {
  (void)vm;
  brg_visit(visitor, &list);
}

BRG_INLINE void push(struct brg_mutator *mutator) {
  brg_ref node = brg_alloc(mutator, 64); /* line: push */
  node->next = list;
  list = node;
}

__attribute__((noinline)) static void load(struct brg_mutator *mutator) {
  for (int i = 0; i < 1024; i++) push(mutator); /* line: load */
}

__attribute__((noinline)) static void litter(struct brg_mutator *mutator) {
  for (int i = 0; i < 2048; i++) brg_alloc(mutator, 256);
}

int main(void) {
  static const struct brg_binding binding = {.scan = scan, .global_roots = global_roots};
  struct brg_heap *heap = brg_heap_create(&(struct brg_heap_spec){.binding = &binding}, NULL);
  if (!heap) return 1;
  struct brg_mutator *mutator = brg_attach(heap, NULL, NULL);
  load(mutator);
  litter(mutator);
  brg_external_allocated(mutator, &list, 32768);
  brg_collect(mutator);
  return 0;
}
