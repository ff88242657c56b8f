/* The one list of Brigade's trace events. Every tracer's probes are generated from it, and a test
 * holds the reference in docs/tracing.md to it. Names travel as text, so any part of a trace can be
 * read alone. */
#pragma once

/* Rises when a field is removed or changes its meaning, not when an event or a field is added. In a
 * trace it is the `model.emf.uri` of every event class. */
#define BRG_TRACE_FORMAT_PREFIX "brigade:format:"
#define BRG_TRACE_FORMAT BRG_TRACE_FORMAT_PREFIX "1"

/* Every event starts with these; see struct brg_stamp. */
#define BRG_COMMON_FIELDS(NUMBER, TEXT) \
  NUMBER(source) NUMBER(thread) TEXT(thread_name) NUMBER(cpu_ns)

/* EVENT(name, meaning, fields), with up to ten fields, each NUMBER(name) or TEXT(name). */
/* clang-format off */
#define BRG_EVENTS(EVENT, NUMBER, TEXT)                                                            \
  EVENT(stop_request, "A thread asks the mutators to stop; the pause begins",                      \
        TEXT(name) NUMBER(awaited))                                                                \
  EVENT(mutator_arrive, "An awaited mutator has stopped", TEXT(name))                              \
  EVENT(collection_begin, "A collection begins; a pause holds one or more",                        \
        NUMBER(number) TEXT(cause) TEXT(kind) NUMBER(used_bytes))                                  \
  EVENT(collection_end, "A collection has ended",                                                  \
        NUMBER(number) NUMBER(live_bytes) NUMBER(used_bytes) NUMBER(heap_bytes))                   \
  EVENT(pacing, "The pacer has planned the next collection", TEXT(kind) NUMBER(budget_bytes))      \
  EVENT(resume, "The mutators may run; the pause ends", NUMBER(pause_ns))                          \
  EVENT(bucket_open, "A bucket's packets may run", TEXT(bucket))                                   \
  EVENT(bucket_drained, "A bucket has no work outstanding", TEXT(bucket))                          \
  EVENT(packet_begin, "A worker starts a packet", TEXT(kind) TEXT(bucket))                         \
  EVENT(packet_end, "A worker has finished a packet", TEXT(kind))                                  \
  EVENT(steal, "A worker took packets from another's deque", NUMBER(victim) NUMBER(packets))       \
  EVENT(notify, "This thread wakes the thread `target`", NUMBER(target) TEXT(reason))              \
  EVENT(park, "A thread goes to sleep, having run `packets` since it last woke",                   \
        TEXT(role) NUMBER(packets))                                                                \
  EVENT(unpark, "A thread has woken", TEXT(role))                                                  \
  EVENT(context_prepare, "A context is bound to this round", TEXT(set) NUMBER(index))              \
  EVENT(context_lease, "A worker takes a context", TEXT(set) NUMBER(index))                        \
  EVENT(context_return, "A worker gives a context back", TEXT(set) NUMBER(index))                  \
  EVENT(context_release, "A context is retired", TEXT(set) NUMBER(index))                          \
  EVENT(marking_begin, "Concurrent marking begins; a later pause ends it", NUMBER(number))         \
  EVENT(slice_begin, "A mutator starts marking, to pay for its allocation", NUMBER(budget_ns))     \
  EVENT(slice_end, "The mutator goes back to its own work", NUMBER(length_ns))                     \
  EVENT(ramp_up_begin, "A mutator begins a ramp-up", NUMBER(depth))                                \
  EVENT(ramp_up_end, "A ramp-up has ended or been abandoned", NUMBER(depth) NUMBER(bytes))         \
  EVENT(ramp_down, "Suspended work is resumed", NUMBER(bytes))                                     \
  EVENT(span_begin, "The VM starts a span of its own", TEXT(name))                                 \
  EVENT(span_end, "The VM ends this thread's innermost span", TEXT(name))
/* clang-format on */
