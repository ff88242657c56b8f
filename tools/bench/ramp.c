/* Runs one workload with or without ramp-ups; prints one JSON line. */
#include <inttypes.h>
#include <string.h>

#include "workload.h"

struct job {
  bool hinted;
  size_t size;
  uint64_t checksum, load_ns, load_collections;
  double load_rss_mib;
};

static void run_phase(mutator *m, const struct job *job, void (*body)(mutator *, void *),
                      void *arg) {
  if (job->hinted)
    collector_ramp_up(m, body, arg);
  else
    body(m, arg);
}

/* Puts a cell in front of the list in a root. */
static inline void cons(mutator *m, object **list, uintptr_t value) {
  object *cell = collector_alloc(m, 1, 1);
  cell->refs[0] = *list;
  object_raw(cell)[0] = value;
  *list = cell;
}

static object *count_up(mutator *m, size_t length) {
  object **list = push(m, NULL);
  for (size_t i = 0; i < length; i++) cons(m, list, i);
  return pop(m);
}

static uint64_t sum_list(object *list) {
  uint64_t sum = 0;
  for (; list; list = list->refs[0]) sum += object_raw(list)[0];
  return sum;
}

/* loader: builds `size` lists of integers, and then replaces each with a map over it. */

enum { LIST_LENGTH = 50000 };

static void load(mutator *m, void *arg) {
  const struct job *job = arg;
  object **lists = push(m, collector_alloc(m, job->size, 0));
  for (size_t i = 0; i < job->size; i++) {
    object *list = count_up(m, LIST_LENGTH);
    collector_store(m, *lists, i, list);
  }
}

static void run_loader(mutator *m, void *arg) {
  struct job *job = arg;
  uint64_t start = now_ns();
  run_phase(m, job, load, job);
  job->load_ns = now_ns() - start;
  job->load_collections = collector_report().collections;
  job->load_rss_mib = peak_rss_mib();

  object **lists = &m->roots.slots[m->roots.count - 1];
  for (size_t i = 0; i < job->size; i++) {
    object **rest = push(m, (*lists)->refs[i]), **mapped = push(m, NULL);
    for (; *rest; *rest = (*rest)->refs[0]) cons(m, mapped, object_raw(*rest)[0] + i);
    if (*mapped) job->checksum += object_raw(*mapped)[0];
    collector_store(m, *lists, i, pop(m));
    pop(m);
  }
}

/* Event loops: each turn parses a message in a ramp-up, drops it, and ramps down. One message in
 * BURST_EVERY has `size` cells. */

enum { TURNS = 20000, MESSAGE_CELLS = 1000, BURST_EVERY = 500 };

static void run_event_loop(mutator *m, void *arg) {
  struct job *job = arg;
  push(m, build_tree(m, 16));
  for (size_t turn = 1; turn <= TURNS; turn++) {
    struct brg_ramp ramp = job->hinted ? brg_ramp_up_begin(m->brigade) : (struct brg_ramp){0};
    job->checksum += sum_list(count_up(m, turn % BURST_EVERY ? MESSAGE_CELLS : job->size));
    if (job->hinted) brg_ramp_down(brigade_heap, brg_ramp_up_end(m->brigade, ramp));
  }
}

/* misuse: a ramp-up that holds nothing but garbage. */

static void waste(mutator *m, void *arg) {
  struct job *job = arg;
  for (size_t i = 0; i < job->size; i++) job->checksum += sum_list(count_up(m, MESSAGE_CELLS));
}

static void run_misuse(mutator *m, void *arg) {
  push(m, build_tree(m, 16));
  run_phase(m, arg, waste, arg);
}

static const struct scenario {
  const char *name;
  void (*run)(mutator *m, void *job);
  size_t size;
  const char *options;
} scenarios[] = {
    {"loader", run_loader, 30, ""},
    {"loader-10x", run_loader, 300, ""},
    {"even", run_event_loop, MESSAGE_CELLS, ""},
    {"uneven", run_event_loop, 1000 * (size_t)MESSAGE_CELLS, ""},
    {"misuse", run_misuse, 30000, "heap-max=256M"},
    {"misuse-soft", run_misuse, 30000, "heap-soft-max=32M"},
};

static int usage(void) {
  fputs("usage: bench-ramp plain|hinted WORKLOAD[@SPACE_OVERHEAD]; it takes no flags\n", stderr);
  return 2;
}

int main(int argc, char **argv) {
  if (argc != 3) return usage();
  char *overhead = argv[2], option[64];
  const char *name = strsep(&overhead, "@");
  const struct scenario *scenario = NULL;
  for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++)
    if (strcmp(name, scenarios[i].name) == 0) scenario = &scenarios[i];
  if (!scenario) return usage();
  add_options(scenario->options);
  if (overhead) {
    (void)snprintf(option, sizeof option, "space-overhead=%s", overhead);
    add_options(option);
  }

  struct job job = {.hinted = strcmp(argv[1], "hinted") == 0, .size = scenario->size};
  uint64_t start = now_ns();
  collector_start(0, 2);
  collector_run_mutator(scenario->run, &job);
  printf("{\"checksum\": \"%" PRIu64 "\", \"wall_ms\": %.2f, \"peak_rss_mib\": %.1f", job.checksum,
         in_ms(now_ns() - start), peak_rss_mib());
  if (job.load_ns)
    printf(", \"load_ms\": %.2f, \"load_rss_mib\": %.1f, \"load_collections\": %" PRIu64,
           in_ms(job.load_ns), job.load_rss_mib, job.load_collections);
  printf(", \"collections\": %" PRIu64 "}\n", collector_report().collections);
  return 0;
}
