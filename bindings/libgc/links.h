/* Disappearing links: words that turn NULL when their target dies. */
#pragma once

#include <brigade/scheduler.h>

/* Each starts a bucket. The first clears the ordinary links, before finalizers revive anything. The
 * second clears the long ones, and forgets all links that lie in dead objects. */
void links_clear(struct brg_worker *worker, struct brg_packet *packet);
void links_settle(struct brg_worker *worker, struct brg_packet *packet);
