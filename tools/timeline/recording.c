/* The graph is a ctf.fs source for each trace, a muxer that puts their streams in order of time,
 * and a sink that feeds the decoder. */
#include "tools/timeline/recording.h"

#include "tools/common/messages.h"
#include "tools/common/text.h"
#include "tools/timeline/decoder.h"

enum { PROGRESS_INTERVAL_US = 250000 };

struct reading {
  const bt_plugin *ctf, *utils;
  const bt_component_class_source *source_class;
  bt_graph *graph;
  const bt_component_filter *muxer;
  GHashTable *groups; /* the parts of one trace: its UUID -> the parameters of its source */
  struct decoder decoder;
  GError *failure;            /* the decoder's */
  uint64_t first_ns, last_ns; /* for progress */
  bool shows_progress;
  gint64 next_progress_us;
};

/* Fails with libbabeltrace2's most specific complaint. */
static bool blame_library(GError **error, const char *what) {
  const bt_error *failure = bt_current_thread_take_error();
  bool explained = failure && bt_error_get_cause_count(failure) > 0;
  g_autofree char *cause = g_strdup(
      explained ? bt_error_cause_get_message(bt_error_borrow_cause_by_index(failure, 0)) : "");
  if (failure) bt_error_release(failure);
  return fail_with(error, "%s (babeltrace2 says: %s)", what, cause);
}

static const bt_value *query(const struct reading *reading, const char *object,
                             const bt_value *parameters) {
  bt_query_executor *executor = bt_query_executor_create(
      bt_component_class_source_as_component_class_const(reading->source_class), object,
      parameters);
  const bt_value *result = NULL;
  bool answered = bt_query_executor_query(executor, &result) == BT_QUERY_EXECUTOR_QUERY_STATUS_OK;
  bt_query_executor_put_ref(executor);
  return answered ? result : NULL;
}

/* LTTng writes metadata in packets, and libbabeltrace2 2.0 loops for ever on one that is cut off.
 */
static bool metadata_is_whole(const char *path) {
  enum { MAGIC = 0x75d11d57 };
  struct {
    uint32_t magic;
    uint8_t uuid[16];
    uint32_t checksum, content_bits, packet_bits;
  } header;
  g_autofree char *bytes = NULL;
  gsize length = 0;
  g_file_get_contents(path, &bytes, &length, NULL);
  for (gsize at = 0; at + sizeof header <= length; at += header.packet_bits / 8) {
    memcpy(&header, bytes + at, sizeof header);
    if (header.magic != MAGIC) return at == 0; /* plain text has no packets */
    if (header.packet_bits / 8 < sizeof header || at + header.content_bits / 8 > length)
      return false;
  }
  return length > 0;
}

/* Snapshots and rotated chunks of a session share a UUID. Given together to one source, the packets
 * that they have in common are read once. */
static bool add_trace(struct reading *reading, const char *directory, GError **error) {
  bt_value *question = bt_value_map_create();
  bt_value_map_insert_string_entry(question, "type", "directory");
  bt_value_map_insert_string_entry(question, "input", directory);
  const bt_value *answer = query(reading, "babeltrace.support-info", question);
  bt_value_put_ref(question);
  if (!answer) return blame_library(error, "its metadata is cut off, or is not CTF");
  const bt_value *uuid = bt_value_map_borrow_entry_value_const(answer, "group");
  const char *key = uuid ? bt_value_string_get(uuid) : directory;
  bt_value *parameters = g_hash_table_lookup(reading->groups, key), *inputs;
  if (!parameters) {
    parameters = bt_value_map_create();
    bt_value_map_insert_empty_array_entry(parameters, "inputs", &inputs);
    g_hash_table_insert(reading->groups, g_strdup(key), parameters);
  }
  bt_value_array_append_string_element(bt_value_map_borrow_entry_value(parameters, "inputs"),
                                       directory);
  bt_value_put_ref(answer);
  return true;
}

static bool find_traces(struct reading *reading, const char *top, GError **error) {
  g_autoptr(GPtrArray) directories = g_ptr_array_new_with_free_func(g_free);
  g_ptr_array_add(directories, g_strdup(top));
  for (guint i = 0; i < directories->len; i++) {
    const char *directory = directories->pdata[i];
    g_autofree char *metadata = g_build_filename(directory, "metadata", NULL);
    if (g_file_test(metadata, G_FILE_TEST_IS_REGULAR)) {
      if (!metadata_is_whole(metadata)) return fail_with(error, "its metadata is cut off");
      if (!add_trace(reading, directory, error)) return false;
      continue;
    }
    g_autoptr(GDir) listing = g_dir_open(directory, 0, error);
    if (!listing) return false;
    for (const char *name; (name = g_dir_read_name(listing));) {
      g_autofree char *path = g_build_filename(directory, name, NULL);
      if (g_file_test(path, G_FILE_TEST_IS_DIR) && !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
        g_ptr_array_add(directories, g_steal_pointer(&path));
    }
  }
  return g_hash_table_size(reading->groups) > 0 ||
         fail_with(error,
                   "it holds no trace: no folder in it has a `metadata` file. Record one with "
                   "`brigade trace -o DIR -- COMMAND`");
}

static uint64_t end_of(const bt_value *stream) {
  const bt_value *range = bt_value_map_borrow_entry_value_const(stream, "range-ns");
  return range ? bt_value_integer_signed_get(bt_value_map_borrow_entry_value_const(range, "end"))
               : 0;
}

static void find_last_time(struct reading *reading, const bt_value *parameters) {
  const bt_value *traces = query(reading, "babeltrace.trace-infos", parameters);
  if (!traces) bt_current_thread_clear_error(); /* reading the trace will say what is wrong */
  for (uint64_t i = 0; traces && i < bt_value_array_get_length(traces); i++) {
    const bt_value *streams = bt_value_map_borrow_entry_value_const(
        bt_value_array_borrow_element_by_index_const(traces, i), "stream-infos");
    for (uint64_t j = 0; j < bt_value_array_get_length(streams); j++) {
      uint64_t end_ns = end_of(bt_value_array_borrow_element_by_index_const(streams, j));
      reading->last_ns = MAX(reading->last_ns, end_ns);
    }
  }
  bt_value_put_ref(traces);
}

static void note_progress(struct reading *reading) {
  const struct decoder *decoder = &reading->decoder;
  if (!reading->first_ns) reading->first_ns = decoder->now_ns;
  if (g_get_monotonic_time() < reading->next_progress_us) return;
  reading->next_progress_us = g_get_monotonic_time() + PROGRESS_INTERVAL_US;
  double done = (double)(decoder->now_ns - reading->first_ns) /
                (double)MAX(reading->last_ns - reading->first_ns, 1);
  show_progress("Reading: %s of the trace, %s events", format_percent(done).text,
                format_count(decoder->events).text);
}

static bt_graph_simple_sink_component_consume_func_status consume(bt_message_iterator *iterator,
                                                                  void *data) {
  struct reading *reading = data;
  bt_message_array_const messages;
  uint64_t count;
  switch (bt_message_iterator_next(iterator, &messages, &count)) {
    case BT_MESSAGE_ITERATOR_NEXT_STATUS_OK: break;
    case BT_MESSAGE_ITERATOR_NEXT_STATUS_END:
      return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_END;
    default: return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_ERROR;
  }
  for (uint64_t i = 0; i < count; i++) {
    if (!reading->failure) decoder_accept(&reading->decoder, messages[i], &reading->failure);
    bt_message_put_ref(messages[i]);
  }
  if (reading->shows_progress) note_progress(reading);
  return reading->failure ? BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_END
                          : BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_OK;
}

static bool add_source(struct reading *reading, const char *name, const bt_value *parameters) {
  if (reading->shows_progress) find_last_time(reading, parameters);
  const bt_component_source *source;
  if (bt_graph_add_source_component(reading->graph, reading->source_class, name, parameters,
                                    BT_LOGGING_LEVEL_NONE, &source))
    return false;
  for (uint64_t i = 0; i < bt_component_source_get_output_port_count(source); i++) {
    /* The muxer always has one port free: its last. */
    uint64_t vacant = bt_component_filter_get_input_port_count(reading->muxer) - 1;
    if (bt_graph_connect_ports(
            reading->graph, bt_component_source_borrow_output_port_by_index_const(source, i),
            bt_component_filter_borrow_input_port_by_index_const(reading->muxer, vacant), NULL))
      return false;
  }
  return true;
}

static bool run_graph(struct reading *reading) {
  const bt_component_sink *sink;
  if (bt_graph_add_filter_component(
          reading->graph,
          bt_plugin_borrow_filter_component_class_by_name_const(reading->utils, "muxer"), "muxer",
          NULL, BT_LOGGING_LEVEL_NONE, &reading->muxer) ||
      bt_graph_add_simple_sink_component(reading->graph, "decoder", NULL, consume, NULL, reading,
                                         &sink) ||
      bt_graph_connect_ports(
          reading->graph, bt_component_filter_borrow_output_port_by_index_const(reading->muxer, 0),
          bt_component_sink_borrow_input_port_by_index_const(sink, 0), NULL))
    return false;
  GHashTableIter groups;
  g_hash_table_iter_init(&groups, reading->groups);
  for (gpointer name, parameters; g_hash_table_iter_next(&groups, &name, &parameters);)
    if (!add_source(reading, name, parameters)) return false;
  return bt_graph_run(reading->graph) == BT_GRAPH_RUN_STATUS_OK;
}

static bool find_plugin(const char *name, const bt_plugin **plugin, GError **error) {
  return bt_plugin_find(name, true, false, true, true, false, plugin) == BT_PLUGIN_FIND_STATUS_OK ||
         fail_with(error, "libbabeltrace2 lacks its plugin `%s`", name);
}

static bool read_traces(struct reading *reading, const char *directory, GError **error) {
  if (!g_file_test(directory, G_FILE_TEST_IS_DIR))
    return fail_with(error, g_file_test(directory, G_FILE_TEST_EXISTS)
                                ? "it is a file, and a recording is a directory"
                                : "there is no such directory");
  if (!find_plugin("ctf", &reading->ctf, error) || !find_plugin("utils", &reading->utils, error))
    return false;
  reading->source_class = bt_plugin_borrow_source_component_class_by_name_const(reading->ctf, "fs");
  if (!find_traces(reading, directory, error)) return false;
  if (!run_graph(reading)) return blame_library(error, "the trace is cut off or damaged");
  if (reading->failure) {
    g_propagate_error(error, reading->failure);
    return false;
  }
  const struct decoder *decoder = &reading->decoder;
  if (decoder->events > 0) return true;
  if (decoder->foreign_events > 0)
    return fail_with(error, "the trace is not Brigade's: its %s events are others, such as %s",
                     format_count(decoder->foreign_events).text, decoder->foreign_example);
  return fail_with(error,
                   "the trace is empty: the program did not collect while it was recorded, or "
                   "ran without the option trace=on");
}

static void forget_value(gpointer value) { bt_value_put_ref(value); }

bool recording_read(const char *directory, struct event_sink *sink, GError **error) {
  struct reading reading = {
      .graph = bt_graph_create(0),
      .groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, forget_value),
      .shows_progress = progress_is_shown(),
  };
  decoder_init(&reading.decoder, sink);
  bool read = read_traces(&reading, directory, error);
  if (!read) g_prefix_error(error, "cannot read %s: ", directory);
  clear_progress();
  decoder_clear(&reading.decoder);
  g_hash_table_unref(reading.groups);
  bt_graph_put_ref(reading.graph);
  bt_plugin_put_ref(reading.ctf);
  bt_plugin_put_ref(reading.utils);
  return read;
}
