/* What a collection does, bucket by bucket. */
#pragma once

#include "plans/heap/heap.h"

/* Declares the built-in buckets and the copy contexts. */
enum brg_status brg_buckets_declare(struct brg_heap *heap, struct brg_error *error);
