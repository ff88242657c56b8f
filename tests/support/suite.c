#include "tests/support/suite.h"

#include <CUnit/Basic.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int brg_test_main(int argc, char **argv, const struct brg_test *tests) {
  (void)setvbuf(stdout, NULL, _IONBF, 0); /* so that a crash loses no seed */
  unsetenv("BRIGADE_OPTIONS");
  if (CU_initialize_registry() != CUE_SUCCESS) return 1;
  CU_pSuite suite = CU_add_suite(basename(argv[0]), NULL, NULL);
  for (; tests->name; tests++)
    if (argc < 2 || strstr(tests->name, argv[1])) CU_add_test(suite, tests->name, tests->run);
  CU_basic_set_mode(CU_BRM_VERBOSE);
  CU_basic_run_tests();
  int status = CU_get_number_of_failures() > 0 || CU_get_number_of_tests_run() == 0;
  CU_cleanup_registry();
  return status;
}

uint64_t brg_test_seed(void) {
  const char *given = getenv("BRG_SEED");
  uint64_t seed = 0;
  if (given)
    seed = strtoull(given, NULL, 10);
  else if (getentropy(&seed, sizeof seed) != 0)
    abort();
  printf("(replay with BRG_SEED=%" PRIu64 ") ", seed);
  return seed;
}

uint64_t brg_test_random(uint64_t *state, uint64_t bound) {
  *state = *state * UINT64_C(6364136223846793005) + 1;
  return (uint64_t)(((unsigned __int128)*state * bound) >> 64);
}

size_t brg_test_resident_bytes(void) {
  /* Unlike statm's, this count is exact. */
  FILE *file = fopen("/proc/self/smaps_rollup", "re");
  if (!file) abort();
  size_t kib = 0;
  for (char line[256]; fgets(line, sizeof line, file);)
    if (strncmp(line, "Rss:", 4) == 0) kib = strtoull(line + 4, NULL, 10);
  (void)fclose(file);
  return kib * 1024;
}
