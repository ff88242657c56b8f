/* What every test program shares. A program lists its tests and calls brg_test_main, which runs
 * them all, or only those whose names contain its argument. */
#pragma once

#include <CUnit/CUnit.h>
#include <stddef.h>
#include <stdint.h>

struct brg_test {
  const char *name;
  void (*run)(void);
};

#define BRG_TEST(function) \
  { #function, function }

/* `tests` ends with a row of zeroes. */
int brg_test_main(int argc, char **argv, const struct brg_test *tests);

/* BRG_SEED if it is set, otherwise a fresh seed. Prints how to replay it. */
uint64_t brg_test_seed(void);

/* The next number, below `bound`, of the sequence in `*state`. */
uint64_t brg_test_random(uint64_t *state, uint64_t bound);

/* What the kernel reports for this process. */
size_t brg_test_resident_bytes(void);
