/* A complete binding: lists of numbers, most of which become garbage. */
#include <brigade/brigade.h>
#include <stdio.h>

/* The library leaves this struct to the VM; brg_ref points to it. */
struct brg_object {
  brg_ref next;
  long number;
};

struct roots {
  brg_ref kept, building;
};

static void scan(brg_ref cell, struct brg_visitor *visitor) { brg_visit(visitor, &cell->next); }

#define BRG_SCAN scan
#define BRG_TRACE_LOOP trace_loop
#include <brigade/trace_loop.h>

static void thread_roots(void *thread, struct brg_visitor *visitor) {
  struct roots *roots = thread;
  brg_visit(visitor, &roots->kept);
  brg_visit(visitor, &roots->building);
}

static const struct brg_binding binding = {
    .allows = BRG_MOVING | BRG_BARRIER,
    .scan = scan,
    .trace_loop = trace_loop,
    .thread_roots = thread_roots,
};

/* Allocating may move objects, so `list` is a root, and is read only afterwards. */
static bool push(struct brg_mutator *mutator, brg_ref *list, long number) {
  brg_ref cell = brg_alloc(mutator, sizeof *cell);
  if (!cell) return false;
  *cell = (struct brg_object){*list, number}; /* a new object needs no barrier */
  *list = cell;
  return true;
}

int main(void) {
  struct brg_error error;
  struct roots roots = {0};
  struct brg_heap *heap = brg_heap_create(&(struct brg_heap_spec){.binding = &binding}, &error);
  struct brg_mutator *mutator = heap ? brg_attach(heap, &roots, &error) : NULL;
  if (!mutator) return fprintf(stderr, "%s\n", error.message), 1;

  bool ok = push(mutator, &roots.kept, 0);
  for (int round = 0; ok && round < 100; round++) {
    roots.building = NULL;
    for (long number = 1; ok && number <= 100000; number++)
      ok = push(mutator, &roots.building, number);
    brg_store(mutator, roots.kept, &roots.kept->next, roots.building); /* drops the last list */
  }
  if (!ok) return fputs("out of memory\n", stderr), 1;

  long sum = 0;
  for (brg_ref cell = roots.kept; cell; cell = cell->next) sum += cell->number;
  printf("sum %ld after %lu collections\n", sum, (unsigned long)brg_heap_stats(heap).collections);
  brg_heap_destroy(heap);
  return sum != 5000050000;
}
