#include "tools/timeline/diagnosis.h"

#include "tools/common/text.h"

#define CAUSE_NAME(name, phrase) #name,
#define CAUSE_PHRASE(name, phrase) phrase,
const char *const cause_names[CAUSE_COUNT] = {CAUSES(CAUSE_NAME)};
const char *const cause_phrases[CAUSE_COUNT] = {CAUSES(CAUSE_PHRASE)};

enum { TALLIED_BUCKETS = 64 };

/* Walks a pause's packets in order of beginning. Of those seen, the leader ends last: it runs alone
 * from `others_end_ns` until the next packet begins. */
struct sweep {
  struct diagnosis *result;
  uint64_t now_ns, end_ns;
  const struct span *leader;
  uint64_t leader_end_ns, others_end_ns, leader_alone_ns;
  uint64_t alone_ns, overlapped_ns, off_cpu_ns, alone_off_cpu_ns;
  __typeof__(((struct diagnosis *)NULL)->serial) buckets[TALLIED_BUCKETS];
};

static void blame(struct culprit *culprit, const struct span *packet, uint64_t ns) {
  if (ns > culprit->ns) *culprit = (struct culprit){packet, ns};
}

static void tally_serial(struct sweep *sweep, const char *bucket, uint64_t ns) {
  size_t i = 0;
  while (i < TALLIED_BUCKETS - 1 && sweep->buckets[i].bucket && sweep->buckets[i].bucket != bucket)
    i++;
  sweep->buckets[i].bucket = bucket;
  sweep->buckets[i].ns += ns;
  sweep->buckets[i].packets++;
  if (sweep->buckets[i].ns > sweep->result->serial.ns) sweep->result->serial = sweep->buckets[i];
}

/* The trace says how long a packet was off its CPU, but not when. Take it to be while the packet
 * ran alone, since the others run dry exactly when one is held up. */
static void retire_leader(struct sweep *sweep) {
  uint64_t alone_ns = sweep->leader_alone_ns;
  if (alone_ns == 0) return;
  uint64_t off_cpu_ns = MIN(sweep->leader->value, alone_ns);
  sweep->alone_ns += alone_ns;
  sweep->alone_off_cpu_ns += off_cpu_ns;
  blame(&sweep->result->longest_alone, sweep->leader, alone_ns - off_cpu_ns);
  tally_serial(sweep, sweep->leader->detail, alone_ns - off_cpu_ns);
  sweep->leader_alone_ns = 0;
}

static void advance(struct sweep *sweep, uint64_t to_ns, const struct span *next) {
  uint64_t overlap_end_ns = CLAMP(sweep->others_end_ns, sweep->now_ns, to_ns);
  uint64_t work_end_ns = CLAMP(sweep->leader_end_ns, sweep->now_ns, to_ns);
  sweep->overlapped_ns += overlap_end_ns - sweep->now_ns;
  sweep->leader_alone_ns += work_end_ns - overlap_end_ns;
  sweep->result->shares_ns[CAUSE_outside_packets] += to_ns - work_end_ns;
  if (to_ns - work_end_ns > sweep->result->gap.ns) {
    sweep->result->gap.ns = to_ns - work_end_ns;
    sweep->result->gap.end_ns = to_ns;
    sweep->result->gap.next = next;
  }
  sweep->now_ns = to_ns;
}

static void add_packet(struct sweep *sweep, const struct span *packet) {
  advance(sweep, MAX(packet->begin_ns, sweep->now_ns), packet);
  uint64_t end_ns = MIN(packet->end_ns, sweep->end_ns), length_ns = end_ns - sweep->now_ns;
  sweep->result->packet_ns += length_ns;
  sweep->off_cpu_ns += MIN(packet->value, length_ns);
  blame(&sweep->result->longest_off_cpu, packet, MIN(packet->value, length_ns));
  sweep->others_end_ns = MAX(sweep->others_end_ns, MIN(end_ns, sweep->leader_end_ns));
  if (end_ns <= sweep->leader_end_ns) return;
  retire_leader(sweep);
  sweep->leader = packet;
  sweep->leader_end_ns = end_ns;
}

static void divide(const struct sweep *sweep) {
  struct diagnosis *result = sweep->result;
  uint64_t *shares = result->shares_ns;
  uint64_t serial_ns = sweep->alone_ns - sweep->alone_off_cpu_ns;
  /* A packet is long when it is most of the time that one worker ran alone. */
  if (2 * result->longest_alone.ns > serial_ns)
    shares[CAUSE_long_packet] = result->longest_alone.ns;
  shares[CAUSE_serial_stretch] = serial_ns - shares[CAUSE_long_packet];

  /* Overlapping packets were held up in proportion to the rest of their time off the CPU. */
  double stalled = (double)(sweep->off_cpu_ns - sweep->alone_off_cpu_ns) /
                   (double)MAX(result->packet_ns - sweep->alone_ns, 1);
  uint64_t stalled_ns = (uint64_t)(MIN(stalled, 1) * (double)sweep->overlapped_ns);
  shares[CAUSE_descheduled_worker] = sweep->alone_off_cpu_ns + stalled_ns;
  shares[CAUSE_parallel_work] = sweep->overlapped_ns - stalled_ns;
  for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
    if (shares[cause] > shares[result->cause]) result->cause = cause;
}

/* The first packet that can overlap the pause. One that began in the background may reach into it,
 * but no further back than the pause before, which waited for all. */
static guint first_packet(const struct heap *heap, const struct pause *pause) {
  bool first = pause == &g_array_index(heap->pauses, struct pause, 0);
  return first ? 0 : FIRST_FROM(heap->packets, struct span, begin_ns, pause[-1].end_ns);
}

struct diagnosis diagnose(const struct heap *heap, const struct pause *pause) {
  struct diagnosis result = {.shares_ns[CAUSE_late_mutator] = pause->stopped_ns - pause->begin_ns};
  struct sweep sweep = {&result, pause->stopped_ns, pause->end_ns};
  bool *worked = g_new0(bool, heap->lanes->len);
  for (guint i = first_packet(heap, pause); i < heap->packets->len; i++) {
    const struct span *packet = &g_array_index(heap->packets, struct span, i);
    if (packet->begin_ns >= pause->end_ns) break;
    if (packet->end_ns <= pause->stopped_ns) continue;
    result.workers += !worked[packet->lane];
    worked[packet->lane] = true;
    add_packet(&sweep, packet);
  }
  g_free(worked);
  advance(&sweep, pause->end_ns, NULL);
  retire_leader(&sweep);
  divide(&sweep);
  return result;
}

/* A stall or a wake-up that fills most of the longest gap and ends last within it, or NULL. */
static const struct span *find_holdup(const struct heap *heap, const struct pause *pause,
                                      const struct diagnosis *diagnosis) {
  uint64_t end_ns = diagnosis->gap.end_ns, begin_ns = end_ns - diagnosis->gap.ns;
  const struct span *holdup = NULL;
  for (guint i = pause->first_other; !heap->has_rounds && i < heap->others->len; i++) {
    const struct span *span = &g_array_index(heap->others, struct span, i);
    if (span->begin_ns > pause->end_ns) break;
    if ((span->kind != SPAN_stalled && span->kind != SPAN_waking) || span->end_ns > end_ns)
      continue;
    uint64_t held_ns = span->kind == SPAN_stalled ? span->value : span_ns(span);
    bool fills = 2 * MIN(held_ns, span->end_ns - MIN(span->end_ns, begin_ns)) > diagnosis->gap.ns;
    if (fills && (!holdup || span->end_ns > holdup->end_ns)) holdup = span;
  }
  return holdup;
}

static char *explain_gap(const struct heap *heap, const struct pause *pause,
                         const struct diagnosis *diagnosis) {
  GString *sentence = g_string_new(NULL);
  g_string_printf(sentence, "Time outside packets: none ran for %s, with a gap of %s before ",
                  format_duration(diagnosis->shares_ns[CAUSE_outside_packets]).text,
                  format_duration(diagnosis->gap.ns).text);
  if (diagnosis->gap.next)
    g_string_append_printf(sentence, "the packet “%s”", diagnosis->gap.next->name);
  else
    g_string_append(sentence, "the end");
  const struct span *holdup = find_holdup(heap, pause, diagnosis);
  if (holdup)
    g_string_append_printf(sentence, ", while “%s” was %s", span_lane(heap, holdup)->name,
                           holdup->kind == SPAN_stalled ? "off its CPU" : "waking");
  return g_string_free(g_string_append_c(sentence, '.'), false);
}

static char *explain(const struct heap *heap, const struct pause *pause,
                     const struct diagnosis *diagnosis) {
  struct quantity share = format_duration(diagnosis->shares_ns[diagnosis->cause]);
  const struct span *packet = diagnosis->cause == CAUSE_long_packet
                                  ? diagnosis->longest_alone.packet
                                  : diagnosis->longest_off_cpu.packet;
  switch (diagnosis->cause) {
    case CAUSE_late_mutator:
      if (!pause->last_mutator) return g_strdup("It took no measurable time.");
      return g_strdup_printf("A late mutator: “%s” took %s to reach a safepoint.",
                             pause->last_mutator->name, share.text);
    case CAUSE_long_packet:
      return g_strdup_printf("One long packet: “%s” in bucket “%s” ran alone for %s on “%s”.",
                             packet->name, packet->detail, share.text,
                             span_lane(heap, packet)->name);
    case CAUSE_serial_stretch:
      return g_strdup_printf(
          "A serial stretch: one worker ran at a time for %s, most of all in bucket “%s” (%s "
          "packet%s, %s).",
          share.text, diagnosis->serial.bucket, format_count(diagnosis->serial.packets).text,
          diagnosis->serial.packets == 1 ? "" : "s", format_duration(diagnosis->serial.ns).text);
    case CAUSE_descheduled_worker:
      return g_strdup_printf(
          "A descheduled worker: “%s” was off its CPU, preempted or blocked, for %s of the %s "
          "that the packet “%s” took.",
          span_lane(heap, packet)->name, format_duration(diagnosis->longest_off_cpu.ns).text,
          format_duration(span_ns(packet)).text, packet->name);
    case CAUSE_parallel_work:
      return g_strdup_printf(
          "Parallel work: %u workers shared %s of packets, and overlapped for %s.",
          diagnosis->workers, format_duration(diagnosis->packet_ns).text, share.text);
    default: return explain_gap(heap, pause, diagnosis);
  }
}

/* Where a program crashed or hung says more than how the time before that was spent. */
static char *explain_unfinished(const struct heap *heap, const struct pause *pause) {
  if (pause->stopping)
    return g_strdup(
        "The trace ends inside this pause, before all mutators had reached a safepoint.");
  for (guint i = 0; i < heap->lanes->len; i++) {
    const struct lane *lane = heap->lanes->pdata[i];
    const struct span *packet = spans_at(heap->packets, lane->packet);
    if (packet && packet->end_ns == pause->end_ns)
      return g_strdup_printf("The trace ends inside this pause, with “%s” in the packet “%s”.",
                             lane->name, packet->name);
  }
  return g_strdup("The trace ends inside this pause, with no packet running.");
}

char *diagnosis_sentence(const struct heap *heap, const struct pause *pause,
                         const struct diagnosis *diagnosis) {
  g_autofree char *sentence =
      pause->unfinished ? explain_unfinished(heap, pause) : explain(heap, pause, diagnosis);
  return g_strconcat(pause->incomplete ? "Events are missing here, so this may mislead. " : "",
                     sentence, NULL);
}
