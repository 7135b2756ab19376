/* --size, --set, --device and their kin, as people type them. */
#pragma once

#include "cli/args.h"
#include "db/db.h"
#include "tuner/space/problem.h"

typedef struct typed_size {
    int64_t lengths[MAX_SIZES];
    size_t count;
} typed_size;

/* "1920x1080", with x, X, * or the multiplication sign between; a length may be 2^20 or 1e6. */
bool size_parse(const char *typed, typed_size *out, kerf_error *err);
/* Fails unless it has a length for each of the space's sizes. */
bool size_apply(const char *typed, problem *p, kerf_error *err);

typedef struct typed_setting {
    char name[256];
    const char *value; /* points into the argument */
} typed_setting;

/* "NAME=VALUE" */
bool setting_parse(const char *typed, typed_setting *out, kerf_error *err);
/* Applies every --set. */
bool settings_apply(const args *given, problem *p, kerf_error *err);

/* Narrows a mask of back ends by --backend. */
bool settings_backends(const args *given, unsigned *mask, kerf_error *err);
/* Opens --db to read. A file that does not exist gives NULL, and no error. */
bool settings_open_database(const args *given, db **out, kerf_error *err);
/* Opens the first operand's space for its names and types, which are the same on every back end:
 * for `preferred` if it has that source, else for the other. */
bool settings_open_space(const args *given, backend_id preferred, kerf_objective objective,
                         space **out, kerf_error *err);
