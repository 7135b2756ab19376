/* The other sizes at which a winner is checked. Each function gives the tuned problem, without its
 * pins, at sizes as near those wanted as the constraints and the device allow for `config`. False
 * if that leaves only the tuned size. */
#pragma once

#include "tuner/space/problem.h"

/* Ragged sizes with different remainders, half the size, one below a block, and 1 on each axis. */
size_t probe_small_count(const space *s);
bool probe_small(const problem *tuned, const value_index *config, size_t index, problem *out);

/* The longest that an axis is in any of the space's suites; 0 if none sets it. */
int64_t probe_longest_in_suites(const space *s, size_t axis);
/* A few blocks, for a tool that runs kernels very slowly. */
bool probe_for_checker(const problem *tuned, const value_index *config, problem *out);

/* One axis longer than tuned, and than `length` if it can be, and the others short. It aims at
 * `growth` times the tuned volume. */
bool probe_long_axis(const problem *tuned, const value_index *config, size_t axis, int64_t length,
                     double growth, problem *out);
/* Every axis longer than in `from`, for up to `growth` times its volume. */
bool probe_larger(const problem *from, const value_index *config, double growth, problem *out);

/* What the buffers that an application passes take; infinite if that cannot be worked out. */
double probe_bytes(const problem *p);
