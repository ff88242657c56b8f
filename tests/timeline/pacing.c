/* A program for the timeline's tests to record: it loads a list in two ramp-ups, ramps down, marks
 * in slices through three cycles, and forks. It prints its statistics as JSON. */
#include <brigade/brigade.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

struct brg_object {
  brg_ref next;
};

enum { MIB = 1 << 20, CELL_BYTES = 16 };

static brg_ref list;

static void scan(brg_ref cell, struct brg_visitor *visitor) { brg_visit(visitor, &cell->next); }
static void roots(void *root, struct brg_visitor *visitor) { brg_visit(visitor, root); }

static void load(struct brg_mutator *mutator, size_t bytes) {
  for (size_t done = 0; done < bytes; done += CELL_BYTES) {
    brg_ref cell = brg_alloc(mutator, CELL_BYTES);
    if (!cell) abort();
    cell->next = list;
    list = cell;
  }
}

int main(void) {
  static const struct brg_binding binding = {
      .allows = BRG_BARRIER, .scan = scan, .thread_roots = roots};
  struct brg_heap *heap = brg_heap_create(
      &(struct brg_heap_spec){.binding = &binding, .options = "pause-goal=400us,workers=1"}, NULL);
  struct brg_mutator *mutator = brg_attach(heap, &list, NULL);
  struct brg_ramp outer = brg_ramp_up_begin(mutator);
  load(mutator, 6 * (size_t)MIB);
  struct brg_ramp inner = brg_ramp_up_begin(mutator);
  load(mutator, MIB);
  brg_ramp_up_end(mutator, inner);
  brg_ramp_down(heap, brg_ramp_up_end(mutator, outer));
  while (brg_heap_stats(heap).collections < 3) brg_alloc_leaf(mutator, 1024);

  pid_t child = fork();
  if (child == 0) _exit(0);
  waitpid(child, NULL, 0);
  struct brg_stats stats = brg_heap_stats(heap);
  printf("{\"slices\": %" PRIu64 ", \"pauses\": %" PRIu64 "}\n", stats.slices, stats.pauses);
  brg_heap_destroy(heap);
  return 0;
}
