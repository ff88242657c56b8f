/* A mutator's life, beyond <brigade/mutator.h>. */
#pragma once

/* The destructor of a heap's `member_key`. */
void brg_detach_at_exit(void *mutator);
