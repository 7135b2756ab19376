/* The settings of `kerf run`, from a params file and from --set. */
#pragma once

#include "base/json.h"
#include "tuner/kerf_tune.h"

enum { PARAMS_MAX_BYTES = 1000000 };

/* Names are spelt as the space spells them, and none stands twice. */
typedef struct params {
    arena memory;
    kerf_describe_options asked; /* the space that they are for */
    const cJSON *space;          /* its description */
    const char **names;          /* of all that it can be given */
    size_t name_count;
    kerf_setting *items; /* with room for every name */
    size_t count;
} params;

/* Starts an empty list. The space must have passed filter_read_space(). */
void params_start(params *list, const kerf_describe_options *asked, const cJSON *space);
/* Adds "NAME=VALUE", replacing an earlier value. NAME is a constant, scalar or parameter, in any
 * letter case. */
bool params_add(params *list, const char *assignment, kerf_error *err);
/* Adds the "name = value" lines of a file, which may have blank lines and # comments. */
bool params_read(params *list, const char *path, kerf_error *err);
bool params_has(const params *list, const char *name);
void params_free(params *list);
