/* For each event, a USDT probe, and the function that fires it and calls the LTTng provider. */
#include "probes/probe.h"

#include <string.h>

#include "probes/provider.h"

#define _SDT_HAS_SEMAPHORES 1 /* NOLINT: the name belongs to sys/sdt.h */
#define SDT_USE_VARIADIC
#include <sys/sdt.h>

/* A tracer raises the semaphore while it is attached. sys/sdt.h dictates the semaphore's name, so
 * that name stays local and the library reads it through an alias. */
#define DEFINE_SEMAPHORE(event, meaning, fields)                                                  \
  __attribute__((used, section(".probes"))) static volatile uint16_t brigade_##event##_semaphore; \
  extern volatile uint16_t brg_listeners_##event                                                  \
      __attribute__((alias("brigade_" #event "_semaphore")));
#define IGNORE(field)
BRG_EVENTS(DEFINE_SEMAPHORE, IGNORE, IGNORE)

/* BPF cannot take a page fault, so it reads a name that the process has never touched as empty. */
static const char *paged_in(const char *text) {
  if (text) (void)*(const volatile char *)(text + strlen(text));
  return text;
}

/* bpftrace reads only six arguments on x86-64, so the first points to the whole event. The others
 * repeat the event's own fields, for scripts written by hand. */
#define NUMBER_ARGUMENT(field) , event->field
#define TEXT_ARGUMENT(field) , paged_in(event->field)
#define FIRE(...) STAP_PROBEV(__VA_ARGS__)
#define DEFINE_FIRE(name, meaning, fields)                                          \
  static void fire_##name(const struct brg_event_##name *event) {                   \
    __asm__ volatile("" : : "r"(event) : "memory"); /* the probe reads all of it */ \
    FIRE(brigade, name, event fields);                                              \
  }
BRG_EVENTS(DEFINE_FIRE, NUMBER_ARGUMENT, TEXT_ARGUMENT)

/* A function needs each field twice, as a parameter and as an argument. Fields therefore expand to
 * a sequence, (type, name)(type, name), which the pairs of macros below walk. */
#define NUMBER(field) (uint64_t, field)
#define TEXT(field) (const char *, field)
#define END(...) END_EXPANDED(__VA_ARGS__)
#define END_EXPANDED(...) __VA_ARGS__##_END
#define PARAMETERS_A(type, field) , type field PARAMETERS_B
#define PARAMETERS_B(type, field) , type field PARAMETERS_A
#define PARAMETERS_A_END
#define PARAMETERS_B_END
#define ARGUMENTS_A(type, field) , field ARGUMENTS_B
#define ARGUMENTS_B(type, field) , field ARGUMENTS_A
#define ARGUMENTS_A_END
#define ARGUMENTS_B_END

/* The load of the provider pairs with the store in loader.c. */
#define DEFINE_EMIT(name, meaning, fields)                                                 \
  void brg_emit_##name(struct brg_probe_source source END(PARAMETERS_A fields)) {          \
    const struct brg_provider *provider =                                                  \
        atomic_load_explicit(&brg_loaded_provider, memory_order_acquire);                  \
    bool for_lttng = provider && *provider->wants_##name, for_usdt = brg_listeners_##name; \
    if (!for_lttng && !for_usdt) return;                                                   \
    struct brg_event_##name emitted = {brg_stamp_now(source) END(ARGUMENTS_A fields)};     \
    if (for_lttng) provider->record_##name(&emitted);                                      \
    if (for_usdt) fire_##name(&emitted);                                                   \
  }
BRG_EVENTS(DEFINE_EMIT, NUMBER, TEXT)
