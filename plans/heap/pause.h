/* A pause: stop the mutators, collect until the request is served, resume. */
#pragma once

#include "plans/heap/allocate.h"

/* Without a request, it is one full collection. Returns false if another thread's pause took its
 * place, in which case the request has not been tried. */
bool brg_pause(struct brg_member *requester, struct brg_request *request);
