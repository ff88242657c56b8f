/* What the library and its LTTng provider, a shared object of its own, agree on. */
#pragma once

#include <stdbool.h>

#include "probes/stamp.h"

#define BRG_PROVIDER_FILE "libbrigade-lttng.so"

/* `brigade trace` sets these for its command. The first is a number; it makes the library load the
 * provider, and lets the session tell this command's events from those of other programs. The
 * second is the path of a provider, for a program that has none. */
#define BRG_RECORDING_VARIABLE "BRIGADE_RECORDING"
#define BRG_PROVIDER_VARIABLE "BRIGADE_PROVIDER"

#define BRG_EVENT_STRUCT(event, meaning, members) \
  struct brg_event_##event {                      \
    struct brg_stamp stamp;                       \
    members                                       \
  };
BRG_EVENTS(BRG_EVENT_STRUCT, BRG_NUMBER_MEMBER, BRG_TEXT_MEMBER)

/* Spells out the layout of everything here, so that parts of different builds refuse each other. */
#define BRG_SPELL_NUMBER(field) " #" #field
#define BRG_SPELL_TEXT(field) " $" #field
#define BRG_SPELL_EVENT(event, meaning, fields) ";" #event fields
#define BRG_PROVIDER_SIGNATURE                                         \
  BRG_TRACE_FORMAT BRG_COMMON_FIELDS(BRG_SPELL_NUMBER, BRG_SPELL_TEXT) \
      BRG_EVENTS(BRG_SPELL_EVENT, BRG_SPELL_NUMBER, BRG_SPELL_TEXT)

#define BRG_PROVIDER_ENTRY(event, meaning, members)            \
  const volatile int *wants_##event; /* lttng-ust writes it */ \
  void (*record_##event)(const struct brg_event_##event *);

/* The provider exports one of these, as `brg_provider`. */
struct brg_provider {
  const char *signature;
  bool (*daemon_is_running)(void);
  void (*prepare_thread)(void); /* optional */
  void (*before_fork)(void);
  void (*after_fork_in_parent)(void);
  void (*after_fork_in_child)(void);
  BRG_EVENTS(BRG_PROVIDER_ENTRY, BRG_NUMBER_MEMBER, BRG_TEXT_MEMBER)
};
