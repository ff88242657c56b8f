/* What a collection does, bucket by bucket. */
#pragma once

#include "plans/heap/heap.h"

/* Declares the built-in buckets and the copy contexts. */
enum brg_status brg_buckets_declare(struct brg_heap *heap, struct brg_error *error);

/* Declares another between a built-in one and the next. NULL on failure. */
struct brg_bucket *brg_buckets_insert(struct brg_heap *heap, enum brg_heap_bucket after,
                                      struct brg_bucket_spec spec, struct brg_error *error);
