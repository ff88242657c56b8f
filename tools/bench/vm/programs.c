/* Times one of the example VM's programs:  bench-vm FOLDER [-m THREADS] NAME[:SCALE] */
#include <string.h>
#include <unistd.h>

#include "bindings/example-vm/vm.h"
#include "tools/bench/program.h"

int main(int argc, char **argv) {
  char *arguments[2] = {0}, *path, *printed;
  size_t length;
  struct vm_spec spec = {.arguments = arguments};
  int flag, threads = 1;
  while ((flag = getopt(argc, argv, "m:")) == 'm') threads = whole_number(optarg);
  if (flag != -1 || argc - optind != 2 || threads < 1 || threads > MAX_THREADS)
    return fprintf(stderr, "the programs take only -m, from 1 to %d\n", MAX_THREADS), 2;
  spec.threads = (unsigned)threads;
  arguments[0] = argv[optind + 1];
  if (asprintf(&path, "%s/%s.sexp", argv[optind], strsep(&arguments[0], ":")) < 0) return 1;
  spec.out = open_memstream(&printed, &length);
  if (!spec.out) return perror("open_memstream"), 1;

  struct vm_error error;
  uint64_t start = now_ns();
  struct vm *vm = vm_create(&spec, &error);
  if (!vm || !vm_run(vm, path, NULL, &error)) fprintf(stderr, "%s\n", error.message), exit(1);
  uint64_t wall_ns = now_ns() - start;
  struct brg_stats stats = brg_heap_stats(vm->heap);
  vm_destroy(vm);
  fclose(spec.out);
  printf(
      "{\"wall_ms\": %.2f, \"stopped_ms\": %.2f, \"allocated_mib\": %.1f, \"peak_rss_mib\": %.1f, "
      "\"checksum\": \"%.*s\"}\n",
      in_ms(wall_ns), in_ms(stats.paused_ns), (double)stats.allocated_bytes / (1 << 20),
      peak_rss_mib(), (int)strspn(printed, "0123456789 "), printed);
  free(printed);
  free(path);
  return 0;
}
