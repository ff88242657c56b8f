#include "bindings/libgc/vector.h"

#include <sys/mman.h>

#include "bindings/libgc/settings.h"

enum { FIRST_BYTES = 65536 };

static void *checked(void *mapping, size_t bytes) {
  if (mapping == MAP_FAILED) fatal("the system refuses %zu bytes for a table", bytes);
  return mapping;
}

void *map_zeroes(size_t bytes) {
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  return checked(mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, -1, 0), bytes);
}

void *vector_add(struct vector *vector, size_t item_bytes) {
  if ((vector->count + 1) * item_bytes > vector->capacity_bytes) {
    size_t before = vector->capacity_bytes, bytes = before ? 2 * before : FIRST_BYTES;
    vector->items = before ? checked(mremap(vector->items, before, bytes, MREMAP_MAYMOVE), bytes)
                           : map_zeroes(bytes);
    vector->capacity_bytes = bytes;
  }
  return (char *)vector->items + vector->count++ * item_bytes;
}
