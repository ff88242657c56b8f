/* Turns libbabeltrace2's messages into events and losses. */
#pragma once

#include <babeltrace2/babeltrace.h>
#include <glib.h>
#include <stdbool.h>

#include "tools/timeline/event.h"

struct decoder {
  struct event_sink *sink;
  uint64_t events, now_ns; /* of Brigade's events, so far */
  uint64_t foreign_events;
  char *foreign_example;
  GHashTable *layouts;      /* event class -> where its fields are */
  GHashTable *first_events; /* trace -> time */
  GHashTable *streams;      /* those whose first packet has begun */
};

void decoder_init(struct decoder *decoder, struct event_sink *sink);
void decoder_clear(struct decoder *decoder);
bool decoder_accept(struct decoder *decoder, const bt_message *message, GError **error);
