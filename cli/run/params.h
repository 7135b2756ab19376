/* The settings of `kerf run`, from a params file and from --set. */
#pragma once

#include "tuner/space/problem.h"

enum { PARAMS_MAX_BYTES = 1000000 };

/* A zeroed list is empty. Names are spelt as the space spells them, and none stands twice. */
typedef struct params {
    arena memory;
    kerf_setting items[MAX_SETTINGS];
    size_t count;
} params;

/* Adds "NAME=VALUE", replacing an earlier value. NAME is a constant, scalar or parameter, in any
 * letter case. The space must have passed filter_check_space(). */
bool params_add(params *list, const space *s, const char *assignment, kerf_error *err);
/* Adds the "name = value" lines of a file, which may have blank lines and # comments. */
bool params_read(params *list, const space *s, const char *path, kerf_error *err);
void params_free(params *list);
