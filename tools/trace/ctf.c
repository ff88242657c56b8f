#include "tools/trace/ctf.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "tools/common/messages.h"

enum { PACKET_BYTES = 256 * 1024 };

/* In the machine's byte order, as `preamble` declares it. */
struct __attribute__((packed)) packet_header {
  uint32_t magic;
  uint64_t stream, begin_ns, end_ns, content_bits, packet_bits, events_discarded;
  uint32_t cpu;
};

static const char preamble[] =
    "/* CTF 1.8 */\n"
    "typealias integer { size = 32; align = 8; signed = false; } := uint32_t;\n"
    "typealias integer { size = 64; align = 8; signed = false; } := uint64_t;\n"
    "trace {\n"
    "  major = 1; minor = 8; byte_order = %s;\n"
    "  packet.header := struct { uint32_t magic; uint64_t stream_instance_id; };\n"
    "};\n"
    "env { domain = \"usdt\"; tracer_name = \"brigade\"; };\n"
    "clock {\n"
    "  name = monotonic; freq = 1000000000; absolute = true;\n"
    "  offset_s = %" PRId64 "; offset = %" PRId64
    ";\n"
    "};\n"
    "typealias integer {\n"
    "  size = 64; align = 8; signed = false; map = clock.monotonic.value;\n"
    "} := time_t;\n"
    "stream {\n"
    "  packet.context := struct {\n"
    "    time_t timestamp_begin; time_t timestamp_end;\n"
    "    uint64_t content_size; uint64_t packet_size; uint64_t events_discarded; uint32_t cpu_id;\n"
    "  };\n"
    "  event.header := struct { uint32_t id; time_t timestamp; };\n"
    "};\n";

struct stream {
  struct packet_header header; /* of the packet being filled; end_ns is the latest time so far */
  GString *events;
};

struct ctf_writer {
  char *directory;
  uint64_t start_ns;
  GHashTable *streams; /* by CPU */
  bool failed;
};

/* Each packet reaches its file whole, so a recorder that is killed leaves a readable trace. */
static void append_to_file(struct ctf_writer *writer, const char *name, const GString *bytes) {
  if (writer->failed) return;
  g_autofree char *path = g_build_filename(writer->directory, name, NULL);
  FILE *file = fopen(path, "ae");
  bool written = file && fwrite(bytes->str, bytes->len, 1, file) == 1;
  writer->failed = !file || fclose(file) != 0 || !written;
  if (writer->failed) complain("cannot write %s: %s", path, g_strerror(errno));
}

static void write_metadata(struct ctf_writer *writer) {
  int64_t epoch_us = MAX(g_get_real_time() - g_get_monotonic_time(), 0);
  g_autoptr(GString) text = g_string_new(NULL);
  g_string_printf(text, preamble, G_BYTE_ORDER == G_LITTLE_ENDIAN ? "le" : "be",
                  epoch_us / G_USEC_PER_SEC, epoch_us % G_USEC_PER_SEC * 1000);
  for (size_t id = 0; id < EVENT_KINDS; id++) {
    const struct event_type *type = &event_types[id];
    g_string_append_printf(text,
                           "event {\n  name = \"brigade:%s\"; id = %zu; model.emf.uri = \"%s\";\n"
                           "  fields := struct {",
                           type->name, id, BRG_TRACE_FORMAT);
    /* Readers drop the underscore, which keeps a name from being taken for a keyword. */
    for (size_t i = 0; i < type->field_count; i++)
      g_string_append_printf(text, " %s _%s;", type->fields[i].is_text ? "string" : "uint64_t",
                             type->fields[i].name);
    g_string_append(text, " };\n};\n");
  }
  append_to_file(writer, "metadata", text);
}

static void end_packet(struct ctf_writer *writer, struct stream *stream) {
  struct packet_header *header = &stream->header;
  header->content_bits = header->packet_bits = (sizeof *header + stream->events->len) * 8;
  g_string_prepend_len(stream->events, (const char *)header, sizeof *header);
  g_autofree char *name = g_strdup_printf("brigade_%" PRIu32, header->cpu);
  append_to_file(writer, name, stream->events);
  g_string_truncate(stream->events, 0);
  header->begin_ns = header->end_ns;
}

static struct stream *stream_of(struct ctf_writer *writer, unsigned cpu) {
  struct stream *stream = g_hash_table_lookup(writer->streams, GUINT_TO_POINTER(cpu));
  if (stream) return stream;
  stream = g_new(struct stream, 1);
  *stream = (struct stream){.header = {.magic = 0xC1FC1FC1,
                                       .stream = cpu,
                                       .cpu = cpu,
                                       .begin_ns = writer->start_ns,
                                       .end_ns = writer->start_ns},
                            .events = g_string_new(NULL)};
  g_hash_table_insert(writer->streams, GUINT_TO_POINTER(cpu), stream);
  return stream;
}

struct ctf_writer *ctf_open(const char *directory, uint64_t start_ns) {
  struct ctf_writer *writer = g_new(struct ctf_writer, 1);
  *writer = (struct ctf_writer){.directory = g_strdup(directory),
                                .start_ns = start_ns,
                                .streams = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
  g_mkdir_with_parents(directory, 0777);
  write_metadata(writer);
  return writer;
}

bool ctf_close(struct ctf_writer *writer) {
  g_autoptr(GList) streams = g_hash_table_get_values(writer->streams);
  for (GList *link = streams; link; link = link->next) {
    struct stream *stream = link->data;
    end_packet(writer, stream);
    g_string_free(stream->events, true);
  }
  bool written = !writer->failed;
  g_hash_table_destroy(writer->streams);
  g_free(writer->directory);
  g_free(writer);
  return written;
}

#define APPEND_INTEGER(bytes, type, value) \
  g_string_append_len(bytes, (const char *)&(type){value}, sizeof(type))

void ctf_write(struct ctf_writer *writer, const struct ctf_event *event) {
  struct stream *stream = stream_of(writer, event->cpu);
  /* A stream's time may not fall, though a probe can be preempted after it has read the clock. */
  stream->header.end_ns = MAX(stream->header.end_ns, event->time_ns);
  APPEND_INTEGER(stream->events, uint32_t, (uint32_t)(event->type - event_types));
  APPEND_INTEGER(stream->events, uint64_t, stream->header.end_ns);
  for (size_t i = 0; i < event->type->field_count; i++) {
    const char *value = event->values[i];
    if (event->type->fields[i].is_text)
      g_string_append_len(stream->events, value, (gssize)strlen(value) + 1);
    else
      APPEND_INTEGER(stream->events, uint64_t, g_ascii_strtoull(value, NULL, 10));
  }
  if (stream->events->len >= PACKET_BYTES) end_packet(writer, stream);
}

/* Readers place a loss between the ends of two packets, so an empty packet spans it exactly. */
void ctf_lose(struct ctf_writer *writer, unsigned cpu, uint64_t count, uint64_t until_ns) {
  struct stream *stream = stream_of(writer, cpu);
  end_packet(writer, stream);
  stream->header.events_discarded += count;
  stream->header.end_ns = MAX(stream->header.end_ns, until_ns);
  end_packet(writer, stream);
}
