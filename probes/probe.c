/* One USDT probe for each event. */
#include "probes/probe.h"

#include <stdatomic.h>
#include <unistd.h>

#define _SDT_HAS_SEMAPHORES 1 /* NOLINT: the name belongs to sys/sdt.h */
#define SDT_USE_VARIADIC
#include <sys/sdt.h>

struct brg_probe_source brg_probe_new_source(void) {
  static _Atomic uint32_t serial;
  /* Relaxed: only uniqueness matters. */
  uint32_t number = atomic_fetch_add_explicit(&serial, 1, memory_order_relaxed) + 1;
  return (struct brg_probe_source){(uint64_t)getpid() << 32 | number};
}

/* A tracer raises the semaphore while it is attached. sys/sdt.h dictates the semaphore's name, so
 * that name stays local and the library reads it through an alias. */
#define DEFINE_SEMAPHORE(event, meaning, fields)                                                  \
  __attribute__((used, section(".probes"))) static volatile uint16_t brigade_##event##_semaphore; \
  extern volatile uint16_t brg_listeners_##event                                                  \
      __attribute__((alias("brigade_" #event "_semaphore")));
#define IGNORE(field)
BRG_EVENTS(DEFINE_SEMAPHORE, IGNORE, IGNORE)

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
#define FIRE(...) STAP_PROBEV(__VA_ARGS__)

#define DEFINE_EMIT(event, meaning, fields)                                        \
  void brg_emit_##event(struct brg_probe_source source END(PARAMETERS_A fields)) { \
    FIRE(brigade, event, source.id END(ARGUMENTS_A fields));                       \
  }
BRG_EVENTS(DEFINE_EMIT, NUMBER, TEXT)
