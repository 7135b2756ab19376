/* --size and --set, as people type them. */
#pragma once

#include "cli/args.h"

typedef struct typed_size {
    int64_t lengths[KERF_MAX_SIZES];
    size_t count;
} typed_size;

/* "1920x1080", with x, X, * or the multiplication sign between; a length may be 2^20 or 1e6. */
bool size_parse(const char *typed, typed_size *out, kerf_error *err);

typedef struct typed_setting {
    char name[256];
    const char *value; /* points into the argument */
} typed_setting;

/* "NAME=VALUE" */
bool setting_parse(const char *typed, typed_setting *out, kerf_error *err);
