/* Measures the example VM's slot maps:  bench-slot-maps lazy|eager PROPERTIES|mix
 *
 * `eager` is the usual layout: every object is born with a container, a lock and an array map. Its
 * container is itself an instance, so the two differ in layout alone and run the same searches. */
#include "bindings/example-vm/slot_maps.h"

#include <string.h>

#include "bindings/example-vm/objects.h"
#include "tools/bench/program.h"

enum { MOST_PROPERTIES = 2000, PROPERTIES_IN_ALL = 200000, READS = 10000000, MIX = -1 };

struct workload {
  bool eager;
  long properties;
};

/* The mix is 75% empty, 15% single, and 10% of 2 to 6 properties, or 32 for one in ten of those. */
static size_t properties_of(const struct workload *load, size_t object) {
  if (load->properties != MIX) return (size_t)load->properties;
  size_t percentile = (object * UINT64_C(0x9e3779b97f4a7c15) >> 32) % 100;
  return percentile < 75 ? 0 : percentile < 90 ? 1 : percentile < 99 ? 2 + percentile % 5 : 32;
}

static value new_eager_object(struct thread *t) {
  push(t, new_large_map(t, FIRST_ARRAY_ENTRIES, push(t, new_lock(t))));
  push(t, build(t, INSTANCE, INSTANCE_FIELDS));
  value object = build(t, BOX, 1);
  pop(t);
  return object;
}

static value owner_of_map(const struct workload *load, value object) {
  return load->eager ? get(object, 0) : object;
}

static double live_bytes(struct thread *t) {
  brg_collect(t->mutator);
  return (double)brg_heap_stats(t->vm->heap).live_bytes;
}

static void fill(struct thread *t, const struct workload *load, const value *objects,
                 const value *keys) {
  for (size_t i = 0; i < count_of(*objects); i++) {
    value object = load->eager ? new_eager_object(t) : new_instance(t);
    set(t, *objects, i, object);
    value *owner = push(t, owner_of_map(load, object)), *one = push(t, from_integer(1));
    for (size_t key = 0; key < properties_of(load, i); key++)
      set_property(t, owner, &keys[key], one);
    t->top = owner;
  }
}

static void measure(struct thread *t, const void *data) {
  const struct workload *load = data;
  const value *keys = t->top;
  for (int i = 0; i < MOST_PROPERTIES; i++) {
    char name[16];
    push(t, intern_text(t, name, (size_t)snprintf(name, sizeof name, "key%d", i)));
  }
  size_t count = PROPERTIES_IN_ALL / (size_t)(load->properties > 1 ? load->properties : 1);
  const value *objects = push(t, from_object(new_object(t, VECTOR, count)));
  double bytes_before = live_bytes(t);
  uint64_t start = now_ns();
  fill(t, load, objects, keys);
  double build_ns = (double)(now_ns() - start), bytes = live_bytes(t) - bytes_before;

  /* Each pass asks every object for one key. An empty object lacks it. */
  size_t found = 0, passes = READS / count;
  start = now_ns();
  for (size_t pass = 0; pass < passes; pass++) {
    value key = keys[load->properties > 1 ? pass % (size_t)load->properties : 0];
    for (size_t i = 0; i < count; i++)
      found += is_integer(get_property(owner_of_map(load, get(*objects, i)), key));
  }
  double read_ns = (double)(now_ns() - start);
  printf(
      "{\"bytes_per_object\": %.2f, \"read_ns\": %.3f, \"build_ns\": %.2f, \"checksum\": "
      "\"%zu\"}\n",
      bytes / (double)count, read_ns / (double)(passes * count), build_ns / (double)count, found);
}

int main(int argc, char **argv) {
  if (argc != 3) return fputs("the slot maps' cases take no flags\n", stderr), 2;
  struct workload load = {strcmp(argv[1], "eager") == 0,
                          strcmp(argv[2], "mix") == 0 ? MIX : strtol(argv[2], NULL, 10)};
  if (load.properties < MIX || load.properties > MOST_PROPERTIES) return 2;
  struct vm_error error;
  struct vm *vm = vm_create(&(struct vm_spec){0}, &error);
  if (!vm) return fprintf(stderr, "%s\n", error.message), 1;
  bool ok = attempt(&vm->threads[0], measure, &load);
  if (!ok) fprintf(stderr, "%s\n", vm->error.message);
  vm_destroy(vm);
  return !ok;
}
