/* Makes plain fork() work. Before it, every heap's world is stopped and its packets are finished.
 * The child then forgets the other mutators and the helpers, which it starts again when it needs
 * them. */
#pragma once

#include "plans/heap/heap.h"

/* Lists the heap among the process's. The first also begins the watch for threads' exits. */
enum brg_status brg_fork_watch(struct brg_heap *heap, struct brg_error *error);

/* Does nothing for a heap that is not watched. */
void brg_fork_forget(struct brg_heap *heap);
