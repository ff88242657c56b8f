#include "tools/timeline/decoder.h"

#include "tools/common/messages.h"

#define PROVIDER "brigade:"

/* The fields of an event_type lie in struct event in the same order, from `source` on. */
_Static_assert(sizeof(uint64_t) == sizeof(const char *), "all fields have one size");

/* How to read one event class of the trace. */
struct layout {
  enum event_kind kind; /* EVENT_KINDS for an event that we do not know */
  unsigned count;
  struct {
    uint64_t member;
    size_t offset; /* in struct event */
    bool is_text;
  } fields[MAX_EVENT_FIELDS];
};

static void forget_class(gpointer event_class) { bt_event_class_put_ref(event_class); }
static void forget_trace(gpointer trace) { bt_trace_put_ref(trace); }
static void forget_stream(gpointer stream) { bt_stream_put_ref(stream); }

/* The tables hold references to their keys, so that an address is never used for another. */
void decoder_init(struct decoder *decoder, struct event_sink *sink) {
  *decoder = (struct decoder){
      .sink = sink,
      .layouts = g_hash_table_new_full(NULL, NULL, forget_class, g_free),
      .first_events = g_hash_table_new_full(NULL, NULL, forget_trace, g_free),
      .streams = g_hash_table_new_full(NULL, NULL, forget_stream, NULL),
  };
}

void decoder_clear(struct decoder *decoder) {
  g_hash_table_unref(decoder->layouts);
  g_hash_table_unref(decoder->first_events);
  g_hash_table_unref(decoder->streams);
  g_free(decoder->foreign_example);
}

static bool find_member(const bt_field_class *payload, struct event_field field, uint64_t *index) {
  uint64_t members = payload ? bt_field_class_structure_get_member_count(payload) : 0;
  for (*index = 0; *index < members; ++*index) {
    const bt_field_class_structure_member *member =
        bt_field_class_structure_borrow_member_by_index_const(payload, *index);
    if (!g_str_equal(bt_field_class_structure_member_get_name(member), field.name)) continue;
    return bt_field_class_type_is(
        bt_field_class_get_type(bt_field_class_structure_member_borrow_field_class_const(member)),
        field.is_text ? BT_FIELD_CLASS_TYPE_STRING : BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER);
  }
  return false;
}

static enum event_kind kind_named(const char *name) {
  if (!name || !g_str_has_prefix(name, PROVIDER)) return EVENT_KINDS;
  enum event_kind kind = 0;
  while (kind < EVENT_KINDS && !g_str_equal(name + strlen(PROVIDER), event_types[kind].name))
    kind++;
  return kind;
}

static bool lay_out(struct layout *layout, const bt_event_class *event_class, GError **error) {
  layout->kind = kind_named(bt_event_class_get_name(event_class));
  if (layout->kind == EVENT_KINDS) return true;
  const char *format = bt_event_class_get_emf_uri(event_class);
  if (g_strcmp0(format, BRG_TRACE_FORMAT) != 0)
    return fail_with(error, "its format is %s, but this command reads " BRG_TRACE_FORMAT,
                     format ? format : "none");
  if (!bt_stream_class_borrow_default_clock_class_const(
          bt_event_class_borrow_stream_class_const(event_class)))
    return fail_with(error, "its events have no times");
  const struct event_field *fields = event_types[layout->kind].fields;
  const bt_field_class *payload = bt_event_class_borrow_payload_field_class_const(event_class);
  for (size_t i = 0; i < event_types[layout->kind].field_count; i++) {
    /* Fields are added without a new format, so an older trace may lack some. Those read as 0. */
    if (!find_member(payload, fields[i], &layout->fields[layout->count].member)) continue;
    layout->fields[layout->count].offset = offsetof(struct event, source) + i * sizeof(uint64_t);
    layout->fields[layout->count++].is_text = fields[i].is_text;
  }
  return true;
}

static const struct layout *layout_of(struct decoder *decoder, const bt_event_class *event_class,
                                      GError **error) {
  struct layout *layout = g_hash_table_lookup(decoder->layouts, event_class);
  if (layout) return layout;
  layout = g_new0(struct layout, 1);
  bt_event_class_get_ref(event_class);
  g_hash_table_insert(decoder->layouts, (gpointer)event_class, layout);
  return lay_out(layout, event_class, error) ? layout : NULL;
}

static uint64_t time_of(const bt_clock_snapshot *snapshot) {
  int64_t ns = 0;
  if (bt_clock_snapshot_get_ns_from_origin(snapshot, &ns)) bt_current_thread_clear_error();
  return (uint64_t)MAX(ns, 0);
}

static void note_first_event(struct decoder *decoder, const bt_event *event) {
  const bt_trace *trace = bt_stream_borrow_trace_const(bt_event_borrow_stream_const(event));
  if (g_hash_table_contains(decoder->first_events, trace)) return;
  bt_trace_get_ref(trace);
  g_hash_table_insert(decoder->first_events, (gpointer)trace,
                      g_memdup2(&decoder->now_ns, sizeof decoder->now_ns));
}

static bool decode_event(struct decoder *decoder, const bt_message *message, GError **error) {
  const bt_event *recorded = bt_message_event_borrow_event_const(message);
  const bt_event_class *event_class = bt_event_borrow_class_const(recorded);
  const struct layout *layout = layout_of(decoder, event_class, error);
  if (!layout) return false;
  if (layout->kind == EVENT_KINDS) {
    if (decoder->foreign_events++ == 0)
      decoder->foreign_example = g_strdup(bt_event_class_get_name(event_class) ?: "");
    return true;
  }
  decoder->now_ns = time_of(bt_message_event_borrow_default_clock_snapshot_const(message));
  note_first_event(decoder, recorded);
  struct event event;
  memset(&event, 0, sizeof event); /* an initialiser need not clear all of a union */
  event.kind = layout->kind;
  event.time_ns = decoder->now_ns;
  const bt_field *payload = bt_event_borrow_payload_field_const(recorded);
  for (unsigned i = 0; i < layout->count; i++) {
    const bt_field *field =
        bt_field_structure_borrow_member_field_by_index_const(payload, layout->fields[i].member);
    void *place = (char *)&event + layout->fields[i].offset;
    if (layout->fields[i].is_text)
      *(const char **)place = bt_field_string_get_value(field);
    else
      *(uint64_t *)place = bt_field_integer_unsigned_get_value(field);
  }
  decoder->events++;
  decoder->sink->accept(decoder->sink, &event);
  return true;
}

/* In an LTTng snapshot each CPU's stream starts where its ring buffer does, and nothing says that
 * what came before is gone. */
static void begin_packet(struct decoder *decoder, const bt_message *message) {
  const bt_stream *stream =
      bt_packet_borrow_stream_const(bt_message_packet_beginning_borrow_packet_const(message));
  if (g_hash_table_contains(decoder->streams, stream)) return;
  bt_stream_get_ref(stream);
  g_hash_table_add(decoder->streams, (gpointer)stream);
  const bt_trace *trace = bt_stream_borrow_trace_const(stream);
  const uint64_t *first_ns = g_hash_table_lookup(decoder->first_events, trace);
  const bt_value *domain = bt_trace_borrow_environment_entry_value_by_name_const(trace, "domain");
  if (!first_ns || !domain || !bt_value_is_string(domain) ||
      !g_str_equal(bt_value_string_get(domain), "ust") ||
      !bt_stream_class_packets_have_beginning_default_clock_snapshot(
          bt_stream_borrow_class_const(stream)))
    return;
  uint64_t begin_ns =
      time_of(bt_message_packet_beginning_borrow_default_clock_snapshot_const(message));
  if (begin_ns > *first_ns) decoder->sink->lose(decoder->sink, (struct loss){*first_ns, begin_ns});
}

static void lose_events(struct decoder *decoder, const bt_message *message) {
  struct loss loss = {decoder->now_ns, decoder->now_ns};
  if (!bt_message_discarded_events_get_count(message, &loss.events)) loss.events = 0;
  if (bt_stream_class_discarded_events_have_default_clock_snapshots(
          bt_stream_borrow_class_const(bt_message_discarded_events_borrow_stream_const(message)))) {
    loss.from_ns =
        time_of(bt_message_discarded_events_borrow_beginning_default_clock_snapshot_const(message));
    loss.to_ns =
        time_of(bt_message_discarded_events_borrow_end_default_clock_snapshot_const(message));
  }
  decoder->sink->lose(decoder->sink, loss);
}

static void lose_packets(struct decoder *decoder, const bt_message *message) {
  struct loss loss = {decoder->now_ns, decoder->now_ns};
  if (bt_stream_class_discarded_packets_have_default_clock_snapshots(bt_stream_borrow_class_const(
          bt_message_discarded_packets_borrow_stream_const(message)))) {
    loss.from_ns = time_of(
        bt_message_discarded_packets_borrow_beginning_default_clock_snapshot_const(message));
    loss.to_ns =
        time_of(bt_message_discarded_packets_borrow_end_default_clock_snapshot_const(message));
  }
  decoder->sink->lose(decoder->sink, loss);
}

bool decoder_accept(struct decoder *decoder, const bt_message *message, GError **error) {
  switch (bt_message_get_type(message)) {
    case BT_MESSAGE_TYPE_EVENT: return decode_event(decoder, message, error);
    case BT_MESSAGE_TYPE_PACKET_BEGINNING: begin_packet(decoder, message); break;
    case BT_MESSAGE_TYPE_DISCARDED_EVENTS: lose_events(decoder, message); break;
    case BT_MESSAGE_TYPE_DISCARDED_PACKETS: lose_packets(decoder, message); break;
    default: break;
  }
  return true;
}
