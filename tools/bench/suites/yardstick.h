/* What the suites of tools/bench/main.c share. */
#pragma once

#include "tools/bench/driver/runner.h"

/* Runs the installed `program` beside Boehm's build of it. `variable`, if there is one, is a
 * NAME=VALUE for that program alone. `plots` is optional too. */
enum bench_status yardstick_beside_boehm(const struct bench_settings *settings,
                                         const struct bench_row *cases, const char *program,
                                         const char *variable, const struct page_file *plots);
