/* Stops threads that never poll, and keeps them out of the library during a fork. */
#pragma once

void stop_start(void);

/* For the thread that has requested a pause: waits until no other is running in the library, */
void stop_busy_threads(void);
/* and signals the rest. */
void stop_other_threads(void);
