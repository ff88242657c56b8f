/* A scheduling policy: a table of decisions. The scheduler bounds every answer, so a policy can
 * make a round slow, never wrong. Decisions run on any worker, at once, and in pauses: they must
 * not block or call malloc, and they use atomics on their state. */
#pragma once

#include <brigade/base.h>

enum { BRG_MAX_POLICY_PARAMETERS = 8 };

/* The policy as one thread sees it. */
struct brg_policy_call {
  void *state;              /* `state_bytes` of zeroes at first; one for the pool */
  const double *parameters; /* in the order of the policy's table */
  uint64_t random;          /* for brg_policy_random */
};

BRG_INLINE uint32_t brg_policy_random(struct brg_policy_call *call) {
  call->random = call->random * UINT64_C(6364136223846793005) + 1;
  return (uint32_t)(call->random >> 32);
}

/* A snapshot of one schedule. It may be stale by the time it is read. */
struct brg_load {
  uint64_t now_ns;
  uint64_t elapsed_ns;  /* since the open buckets' run began */
  uint64_t expected_ns; /* what one worker would take over the whole run */
  uint64_t alone_ns;    /* for this long, the run's owner expects no gain from help */
  size_t backlog;       /* pieces of work that the asking thread could give away */
  unsigned cpus;
  unsigned awake;     /* workers, including those that are searching */
  unsigned searching; /* workers that have no packet */
  unsigned called;    /* threads woken in this run that have yet to arrive */
  unsigned sleeping;  /* threads that could be woken */
};

/* How a thread that was woken to work has fared. */
struct brg_arrival {
  uint64_t now_ns;
  uint64_t latency_ns; /* since it was called */
  bool on_callers_cpu; /* so it has probably displaced its caller, and adds nothing */
};

enum brg_order {
  BRG_NEWEST_FIRST, /* the worker's newest packet, then the shared queue */
  BRG_OLDEST_FIRST, /* the worker's oldest packet, then the shared queue */
  BRG_SHARED_FIRST, /* the shared queue, then the worker's newest packet */
};

struct brg_policy_parameter {
  const char *name; /* NULL ends the table */
  const char *summary;
  double initial, least, most;
};

/* A decision left NULL takes the default given beside it. */
struct brg_policy {
  unsigned abi; /* BRG_ABI */
  const char *name;
  const char *summary;
  struct brg_policy_parameter parameters[BRG_MAX_POLICY_PARAMETERS];
  size_t state_bytes;

  /* How many sleepers to wake, now that there is a backlog. Default: none. */
  unsigned (*wake_count)(struct brg_policy_call *call, const struct brg_load *load);
  /* The helper at which the search for a sleeping one begins. Default: 0, the warmest. */
  unsigned (*first_helper)(struct brg_policy_call *call, unsigned helpers);
  /* Where a worker looks for its next packet. Default: BRG_NEWEST_FIRST. */
  enum brg_order (*order)(struct brg_policy_call *call);
  /* The deque at which a thief's tour of all deques begins. Default: a random one. */
  unsigned (*first_victim)(struct brg_policy_call *call, unsigned deques);
  /* How many of a victim's packets to steal. Default: half. */
  size_t (*steal_count)(struct brg_policy_call *call, size_t available);
  /* How long a worker that has run dry searches before it parks. Default: not at all. */
  uint64_t (*spin_ns)(struct brg_policy_call *call, const struct brg_load *load);
  /* Told by a woken thread, before it looks for work. */
  void (*arrived)(struct brg_policy_call *call, const struct brg_arrival *arrival);
};

/* The default: wakes one helper for each piece of work that is worth a wake-up. */
BRG_API const struct brg_policy brg_policy_adaptive;

/* The shipped policies, the default first; NULL past the last. */
BRG_API const struct brg_policy *brg_policy_at(size_t index);

/* What a pool's spec needs. */
struct brg_policy_choice {
  const struct brg_policy *policy;
  double parameters[BRG_MAX_POLICY_PARAMETERS];
};

/* Reads NAME or PATH, and then any number of :PARAMETER=VALUE. A path holds a slash, and names a
 * shared object that defines brg_user_policy; the object stays loaded. Not for pauses. */
BRG_API enum brg_status brg_policy_parse(const char *text, struct brg_policy_choice *choice,
                                         struct brg_error *error);

/* Defined by such an object, not by the library. */
BRG_API const struct brg_policy brg_user_policy;
