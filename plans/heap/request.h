/* An allocation that the mutator's own blocks cannot serve. It may outlast a pause. */
#pragma once

#include "plans/heap/heap.h"

struct brg_request {
  struct brg_member *member;
  enum brg_kind kind;
  size_t bytes;
  bool found_no_page; /* though the pacer would have allowed it */
  /* Once it has been served: the object, and how much of it is yet to be zeroed. */
  brg_ref object;
  size_t stale_bytes;
  struct brg_run ahead; /* see prefault.h */
};

/* Serves the request from the space, without a collection. Unless it is `urgent`, it also fails
 * when the pacer says that a collection is due. */
bool brg_request_serve(struct brg_request *request, bool urgent);
