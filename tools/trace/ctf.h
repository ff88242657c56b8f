/* Writes events as a CTF 1.8 trace with the names, fields and clock that LTTng gives them. */
#pragma once

#include <stdint.h>

#include "tools/common/events.h"

struct ctf_event {
  const struct event_type *type;
  unsigned cpu;
  uint64_t time_ns; /* CLOCK_MONOTONIC */
  char **values;    /* one for each field; numbers in decimal */
};

struct ctf_writer;

/* Creates `directory`. A failure to write is reported once, and returned by ctf_close. */
struct ctf_writer *ctf_open(const char *directory, uint64_t start_ns);
bool ctf_close(struct ctf_writer *writer);

void ctf_write(struct ctf_writer *writer, const struct ctf_event *event);

/* Notes that `count` events of `cpu` are missing between its last one and `until_ns`. */
void ctf_lose(struct ctf_writer *writer, unsigned cpu, uint64_t count, uint64_t until_ns);
