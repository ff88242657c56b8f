/* The fields that every event carries: who emitted it, and how much CPU time it had used. */
#pragma once

#include "probes/probe.h"

#define BRG_NUMBER_MEMBER(field) uint64_t field;
#define BRG_TEXT_MEMBER(field) const char *field;

struct brg_stamp {
  BRG_COMMON_FIELDS(BRG_NUMBER_MEMBER, BRG_TEXT_MEMBER)
};

/* Takes no lock and allocates nothing, so it is safe in a pause and in a signal handler. */
struct brg_stamp brg_stamp_now(struct brg_probe_source source);

/* For the one thread of a forked child, whose ids and CPU clock are new. */
void brg_stamp_forget_thread(void);
