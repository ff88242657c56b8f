#include <brigade/tracing.h>

#include "probes/loader.h"
#include "probes/probe.h"

static const struct brg_probe_source whole_process = {0};

bool brg_tracing_enable(void) { return brg_probes_load_provider(); }

void brg_span_begin(const char *name) {
  brg_probes_start(); /* a span may come before the first schedule */
  BRG_PROBE(span_begin, whole_process, name);
}

void brg_span_end(const char *name) { BRG_PROBE(span_end, whole_process, name); }
