/* Runs one workload on the collector named by -DCOLLECTOR, and prints its stalls as a JSON line. */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "stalls.h"
#include COLLECTOR

/* From here on, workloads watch the clock as they allocate. */
#define collector_alloc(m, refs, raw) (stalls_tick(), collector_alloc(m, refs, raw))
#include "throughput.h"

/* gibibyte: that much in trees, which are then replaced at random, six times over. */

enum { FOREST_TREES = 16384, FOREST_DEPTH = 10 };
#define FOREST_LIVE (FOREST_TREES * TREE_NODES(FOREST_DEPTH) * NODE_BYTES)

static uint64_t run_forest(mutator *m, samples *pauses) {
  (void)pauses;
  uint64_t random = 5, sum = 0;
  object **forest = push(m, collector_alloc(m, FOREST_TREES, 0));
  for (size_t i = 0; i < 7 * (size_t)FOREST_TREES; i++) {
    size_t place = i < FOREST_TREES ? i : next_random(&random) % FOREST_TREES;
    if (i >= FOREST_TREES) sum += object_raw((*forest)->refs[place]->refs[1])[0];
    object *tree = build_tree(m, FOREST_DEPTH);
    object_raw(tree->refs[1])[0] = i;
    collector_store(m, *forest, place, tree);
  }
  return sum;
}

static const workload workloads[] = {{"trees", TREES_LIVE, run_trees},
                                     {"splay", SPLAY_LIVE, run_splay},
                                     {"cache", CACHE_LIVE, run_cache},
                                     {"gibibyte", FOREST_LIVE, run_forest}};

struct job {
  const workload *workload;
  size_t heap_bytes;
  uint64_t checksum, wall_ns, collections;
};

/* Under a hypervisor the first touch of a huge page can take milliseconds, which would hide all
 * else. So the heap is filled once, with trees and then with garbage. */
static void touch_heap(mutator *m, size_t bytes) {
  size_t trees = bytes / 10 * 9 / (TREE_NODES(FOREST_DEPTH) * NODE_BYTES);
  object **forest = push(m, collector_alloc(m, trees, 0));
  for (size_t i = 0; i < trees + trees / 8; i++) {
    object *tree = build_tree(m, FOREST_DEPTH);
    if (i < trees) collector_store(m, *forest, i, tree);
  }
  pop(m);
  collector_collect(m);
}

static void run_job(mutator *m, void *arg) {
  struct job *job = arg;
  touch_heap(m, job->heap_bytes);
  uint64_t before = collector_report().collections;
  stalls_begin();
  job->checksum = job->workload->run(m, NULL);
  job->wall_ns = now_ns() - stalls.begin_ns;
  job->collections = collector_report().collections - before;
}

static int usage(void) {
  fputs("usage: latency [-o OPTIONS] [-x HEAP_MULTIPLE] [-w WORKERS] WORKLOAD\n", stderr);
  return 2;
}

int main(int argc, char **argv) {
  double multiple = 3;
  int workers = 2;
  for (int flag; (flag = getopt(argc, argv, "o:x:w:")) != -1;) {
    switch (flag) {
      case 'o': add_options(optarg); break;
      case 'x': multiple = number(optarg); break;
      case 'w': workers = whole_number(optarg); break;
      default: return usage();
    }
  }
  struct job job = {0};
  for (size_t i = 0; argv[optind] && i < sizeof workloads / sizeof *workloads; i++)
    if (strcmp(argv[optind], workloads[i].name) == 0) job.workload = &workloads[i];
  if (!job.workload || multiple < 0 || workers < 1) return usage();

  job.heap_bytes = (size_t)(multiple * (double)job.workload->live_bytes);
  collector_start(job.heap_bytes, (unsigned)workers);
  collector_run_mutator(run_job, &job);
  printf("{\"checksum\": \"%" PRIu64 "\", \"wall_ms\": %.1f, \"peak_rss_mib\": %.1f", job.checksum,
         in_ms(job.wall_ns), peak_rss_mib());
  printf(", \"collections\": %" PRIu64 ", ", job.collections);
  stalls_print();
  puts("}");
  return 0;
}
