/* A record is UNIT type UNIT cpu UNIT time, then UNIT value for each field, then END. These are
 * ASCII's separators, so that names may hold tabs and newlines. bpftrace's own remarks, such as
 * "Lost 3 events", come between records. */
#include "tools/trace/transcript.h"

#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>

#include "tools/trace/ctf.h"

#define UNIT "\037"
#define END "\036"

enum { PART_REMARKS, PART_TYPE, PART_CPU, PART_TIME, PART_VALUES };
enum { MAX_PARTS = PART_VALUES + MAX_EVENT_FIELDS };

/* A probe's first argument points to the event's fields, one word each. */
char *transcript_program(void) {
  GString *program =
      g_string_new("interval:ms:10 /!@started/ { @started = 1; printf(\"" END "\\n\"); }\n");
  for (size_t id = 0; id < EVENT_KINDS; id++) {
    const struct event_type *type = &event_types[id];
    g_string_append_printf(program,
                           "usdt:*:brigade:%s { @fired[cpu] = count(); "
                           "printf(\"" UNIT "%zu" UNIT "%%u" UNIT "%%llu",
                           type->name, id);
    for (size_t i = 0; i < type->field_count; i++)
      g_string_append(program, type->fields[i].is_text ? UNIT "%s" : UNIT "%llu");
    g_string_append(program, END "\", cpu, nsecs");
    for (size_t i = 0; i < type->field_count; i++)
      g_string_append_printf(program, ", %s(*(uint64 *)(arg0 + %zu))",
                             type->fields[i].is_text ? "str" : "", i * sizeof(uint64_t));
    g_string_append(program, "); }\n");
  }
  return g_string_free(program, false);
}

bool transcript_await_start(FILE *output) {
  int next = fgetc(output);
  return next != EOF && ungetc(next, output) != EOF;
}

struct cpu_tally {
  uint64_t events; /* read, or known to be lost */
  uint64_t latest_ns;
};

struct reader {
  const struct window *window;
  struct ctf_writer *writer;
  struct cpu_tally *cpus;
  uint64_t cpu_count;
  uint64_t unplaced; /* lost on the CPU of the next record */
  uint64_t lost;
};

static uint64_t number(const char *text) { return g_ascii_strtoull(text, NULL, 10); }

/* `count` events of `cpu` are missing between its latest and `until_ns`. */
static void lose(struct reader *reader, unsigned cpu, uint64_t count, uint64_t until_ns) {
  struct cpu_tally *tally = &reader->cpus[cpu];
  const struct window *window = reader->window;
  tally->events += count;
  if (count == 0 || until_ns < window->from_ns || tally->latest_ns > window->until_ns) return;
  ctf_lose(reader->writer, cpu, count, MIN(until_ns, window->until_ns));
  reader->lost += count;
}

/* The kernel tells of a loss along with the CPU's next event. If none follows, the loss shows only
 * in the counts that bpftrace prints as it ends. */
static void read_remarks(struct reader *reader, char *remarks) {
  static const char lost[] = "Lost ", fired[] = "@fired[";
  for (char *line; (line = strsep(&remarks, "\n"));) {
    if (g_str_has_prefix(line, lost)) reader->unplaced += number(line + strlen(lost));
    if (!g_str_has_prefix(line, fired) || !strchr(line, ' ')) continue;
    uint64_t cpu = number(line + strlen(fired)), count = number(strchr(line, ' '));
    if (cpu < reader->cpu_count && count > reader->cpus[cpu].events)
      lose(reader, (unsigned)cpu, count - reader->cpus[cpu].events, window_now_ns());
  }
}

/* A record that a separator in a name has garbled is left out, and so counts as lost at the end. */
static void read_record(struct reader *reader, char *text) {
  char *parts[MAX_PARTS] = {strsep(&text, UNIT)};
  size_t count = 1;
  while (text && count < MAX_PARTS) parts[count++] = strsep(&text, UNIT);
  read_remarks(reader, parts[PART_REMARKS]);
  if (count < PART_VALUES) return;
  uint64_t id = number(parts[PART_TYPE]), cpu = number(parts[PART_CPU]);
  if (id >= EVENT_KINDS || cpu >= reader->cpu_count ||
      count != PART_VALUES + event_types[id].field_count)
    return;
  struct ctf_event event = {.type = &event_types[id],
                            .cpu = (unsigned)cpu,
                            .time_ns = number(parts[PART_TIME]),
                            .values = parts + PART_VALUES};
  lose(reader, event.cpu, reader->unplaced, event.time_ns);
  reader->unplaced = 0;
  reader->cpus[cpu].events++;
  reader->cpus[cpu].latest_ns = event.time_ns;
  if (reader->window->from_ns <= event.time_ns && event.time_ns <= reader->window->until_ns)
    ctf_write(reader->writer, &event);
}

bool transcript_convert(FILE *output, const struct window *window, const char *directory,
                        uint64_t *lost_events) {
  uint64_t cpu_count = (uint64_t)get_nprocs_conf();
  struct reader reader = {.window = window,
                          .writer = ctf_open(directory, window->from_ns),
                          .cpus = g_new0(struct cpu_tally, cpu_count),
                          .cpu_count = cpu_count};
  char *text = NULL;
  size_t capacity = 0;
  for (ssize_t length; (length = getdelim(&text, &capacity, *END, output)) > 0;) {
    if (text[length - 1] == *END) text[length - 1] = '\0';
    read_record(&reader, text);
  }
  free(text);
  g_free(reader.cpus);
  *lost_events = reader.lost;
  return ctf_close(reader.writer);
}
