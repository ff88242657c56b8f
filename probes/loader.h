/* Loads the LTTng provider, and keeps tracing alive across fork. The provider is an object of its
 * own because linking lttng-ust would cost every program two threads and a slower start. */
#pragma once

#include <stdbool.h>

/* Registers the fork hooks, and loads the provider under `brigade trace`. Only the first call does
 * anything; a new source makes it. Not for pauses. */
void brg_probes_start(void);

/* Loads the provider for the rest of the process's life, and returns whether it is loaded. Only the
 * first call tries; if events cannot be recorded, it says why on standard error. Not for pauses.
 * lttng-ust may fork as it loads, so hold no lock that a fork hook takes. */
bool brg_probes_load_provider(void);
