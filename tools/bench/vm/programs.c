/* Times one of the example VM's programs:  bench-vm FOLDER [-t THREADS] [-n SCALE] NAME */
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tools/bench/vm/measure.h"

int main(int argc, char **argv) {
  char *arguments[2] = {0}, *path, *printed;
  size_t length;
  struct vm_spec spec = {.arguments = arguments};
  for (int flag; (flag = getopt(argc, argv, "t:n:")) != -1;) {
    if (flag == '?') return 2;
    if (flag == 'n') arguments[0] = optarg;
    if (flag == 't') spec.threads = (unsigned)strtoul(optarg, NULL, 10);
  }
  if (argc - optind != 2 || asprintf(&path, "%s/%s.sexp", argv[optind], argv[optind + 1]) < 0)
    return fputs("a case is [-t THREADS] [-n SCALE] PROGRAM\n", stderr), 2;
  spec.out = open_memstream(&printed, &length);
  if (!spec.out) return perror("open_memstream"), 1;

  struct vm_error error;
  double start = now_ns();
  struct vm *vm = vm_create(&spec, &error);
  if (!vm || !vm_run(vm, path, NULL, &error)) give_up(&error);
  double wall_ns = now_ns() - start;
  struct brg_stats stats = brg_heap_stats(vm->heap);
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  vm_destroy(vm);
  fclose(spec.out);
  printf(
      "{\"wall_ms\": %.2f, \"stopped_ms\": %.2f, \"allocated_mib\": %.1f, \"peak_rss_mib\": %.1f, "
      "\"checksum\": \"%.*s\"}\n",
      wall_ns / 1e6, (double)stats.paused_ns / 1e6, (double)stats.allocated_bytes / (1 << 20),
      (double)usage.ru_maxrss / 1024, (int)strspn(printed, "0123456789 "), printed);
  free(printed);
  free(path);
  return 0;
}
