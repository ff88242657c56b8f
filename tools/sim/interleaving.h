/* Runs threads in chosen orders, without regard to cost. Any thread may be switched out before any
 * atomic operation, futex call or piece of work. Memory is sequentially consistent. */
#pragma once

#include <stdbool.h>

/* Each run that follows switches at random, by its seed. */
void interleave_randomly(void);

/* The runs that follow take every order that has at most this many preemptions, one each. A switch
 * at a sleep, a yield or a long piece of work is not a preemption. Call interleave_next after each,
 * while it is true. */
void interleave_exhaustively(unsigned preemptions);
bool interleave_next(void);
