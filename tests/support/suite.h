/* What every test program shares. A program lists its tests and calls brg_test_main, which runs
 * them all, or only those whose names contain its argument. */
#pragma once

#include <CUnit/CUnit.h>
#include <stddef.h>
#include <stdint.h>

/* Under qemu, where even address space that is never touched costs time and memory. */
#ifndef EMULATED
#define EMULATED 0
#endif

/* Sanitizers are slow, and use address space and memory of their own. So does an emulator. */
#if EMULATED
#define SANITIZED 1
#elif defined(__has_feature)
#define SANITIZED (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))
#elif defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED 1
#else
#define SANITIZED 0
#endif

struct brg_test {
  const char *name;
  void (*run)(void);
};

#define BRG_TEST(function) {#function, function}

/* `tests` ends with a row of zeroes. */
int brg_test_main(int argc, char **argv, const struct brg_test *tests);

/* BRG_SEED if it is set, otherwise a fresh seed. Prints how to replay it. */
uint64_t brg_test_seed(void);

/* The next number, below `bound`, of the sequence in `*state`. */
uint64_t brg_test_random(uint64_t *state, uint64_t bound);

/* What the kernel reports for this process. */
size_t brg_test_resident_bytes(void);
