/* How alike two sizes or two devices are. */
#pragma once

#include "base/json.h"
#include "tuner/space/problem.h"

/* Reads a stored size, in the order of `names`; NaN for one that it lacks. */
void size_read_object(const named_values *names, const cJSON *size, double out[MAX_SIZES]);
/* The same from text. Fails only for want of memory. */
bool size_read_json(const space *s, const char *json, double out[MAX_SIZES], kerf_error *err);
/* The sum, over the sizes, of the doublings between the problem's and these; INFINITY for NaN. */
double size_distance(const problem *p, const double *sizes);

typedef struct size_range {
    int64_t least[MAX_SIZES], greatest[MAX_SIZES];
} size_range;

/* Reads {"n":[1,8192]}. False unless it has every size. */
bool size_range_read_object(const named_values *names, const cJSON *range, size_range *out);
/* The same from text, with that result in *valid. Fails only for want of memory. */
bool size_range_read_json(const space *s, const char *json, size_range *out, bool *valid,
                          kerf_error *err);
/* False for NULL. */
bool size_range_holds(const size_range *range, const problem *p);

/* A CPU never stands in for a GPU that is present, nor a GPU for a CPU. */
bool device_may_stand_in(const device_model *wanted, const device_model *other);
/* Whether `a` is a better stand-in for `wanted` than `b` is. For a device known only by its name:
 * a GPU before a CPU, then the longer common start of the name in any letter case, then the
 * smaller name by strcmp(), then the smaller architecture and more compute units. For one that is
 * present, the same architecture comes first, and the nearest number of compute units follows the
 * common start. */
bool device_is_closer(const device_model *wanted, const device_model *a, const device_model *b);
