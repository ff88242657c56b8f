/* Divides a pause's time among the things that it can wait for, and names the largest. */
#pragma once

#include "tools/timeline/model.h"

/* clang-format off */
#define CAUSES(CAUSE)                                     \
  CAUSE(late_mutator, "waiting for mutators")             \
  CAUSE(long_packet, "one long packet")                   \
  CAUSE(serial_stretch, "serial stretches")               \
  CAUSE(descheduled_worker, "off the CPU in a packet")    \
  CAUSE(parallel_work, "parallel work")                   \
  CAUSE(outside_packets, "outside packets")
/* clang-format on */

#define CAUSE_ENUMERATOR(name, phrase) CAUSE_##name,
enum cause { CAUSES(CAUSE_ENUMERATOR) CAUSE_COUNT };
extern const char *const cause_names[CAUSE_COUNT], *const cause_phrases[CAUSE_COUNT];

/* The packet that has the most of something, and how much. */
struct culprit {
  const struct span *packet;
  uint64_t ns;
};

struct diagnosis {
  uint64_t shares_ns[CAUSE_COUNT]; /* they add up to the pause */
  enum cause cause;
  uint64_t packet_ns; /* summed over the workers */
  unsigned workers;   /* threads that ran a packet */
  struct culprit longest_alone, longest_off_cpu;
  struct {
    const char *bucket;
    uint64_t ns, packets;
  } serial; /* the bucket with the most time on one worker */
  struct {
    const struct span *next; /* NULL if the pause's end follows */
    uint64_t ns, end_ns;
  } gap; /* the longest time without a packet */
};

struct diagnosis diagnose(const struct heap *heap, const struct pause *pause);

/* One plain sentence. Free it. */
char *diagnosis_sentence(const struct heap *heap, const struct pause *pause,
                         const struct diagnosis *diagnosis);
