/* The roots outside the threads' stacks. */
#pragma once

#include <brigade/visit.h>

void roots_start(void);

/* Lists the data of the loaded libraries. A stopped thread may hold the lock that this takes. */
void roots_list_segments(void);

/* With the world stopped, on the thread that collects: calls the client's hook for other roots. */
void roots_ask_client(void);

/* The binding's global_roots. */
void roots_visit(void *vm, struct brg_visitor *visitor);
