/* What the suites of tools/bench/main.c share. */
#pragma once

#include "tools/bench/driver/runner.h"

/* Runs the installed `program` beside Boehm's build of it. `libraries`, its
 * LD_LIBRARY_PATH, and `plots` are optional. */
enum bench_status yardstick_beside_boehm(const struct bench_settings *settings,
                                         const struct bench_row *cases, const char *program,
                                         const char *libraries, const struct page_file *plots);
