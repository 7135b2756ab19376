/* How alike two sizes or two devices are. */
#pragma once

#include "tuner/space/problem.h"

/* Reads a stored size, in the space's order; all NaN if it has other names. Fails only for want of
 * memory. */
bool size_read_json(const space *s, const char *json, double out[MAX_SIZES], kerf_error *err);
/* The sum, over the sizes, of the doublings between the problem's and these; INFINITY for NaN. */
double size_distance(const problem *p, const double *sizes);

/* Whether `a` is a better stand-in for `wanted` than `b` is. For a device known only by its name:
 * a GPU before a CPU, then the longer common start of the name in any letter case, then the
 * smaller name by strcmp(), then the smaller architecture and more compute units. For one that is
 * present, the same architecture comes first, and the nearest number of compute units follows the
 * common start. */
bool device_is_closer(const device_model *wanted, const device_model *a, const device_model *b);
