/* An array that grows without malloc, so that it can in a pause. Zeroes are an empty one. */
#pragma once

#include <stddef.h>

struct vector {
  void *items;
  size_t count, capacity_bytes;
};

/* Returns the new last item. It ends the process if the system refuses memory. */
void *vector_add(struct vector *vector, size_t item_bytes);

#define VECTOR_ADD(vector, type, ...) \
  (*(type *)vector_add(vector, sizeof(type)) = (type){__VA_ARGS__})

/* Zeroes that cost memory only once they are touched. It ends the process likewise. */
void *map_zeroes(size_t bytes);
