/* The stored winners of one space, held in memory so that a lookup touches no file. */
#pragma once

#include "db/db.h"
#include "tuner/space/space.h"

typedef struct stored_config {
    const char *json; /* NULL if there is none */
    double time_ms;
    bool any_size;
    bool was_read, is_listed; /* the latter: the space still has these values */
    value_index config[MAX_PARAMETERS];
} stored_config;

typedef struct shelf_item {
    int64_t id;
    const device_model *device; /* items of one model share the pointer */
    kerf_standing standing;
    const char *constants, *size;
    bool size_was_read;
    double sizes[MAX_SIZES];
    stored_config winner, general; /* the best that passed at a ragged size, if that is another */
    stored_config *ranking;        /* read only if those two will not do */
    size_t ranking_count;
    bool ranking_was_read;
} shelf_item;

typedef struct shelf_device {
    const device_model *model;
    size_t first_current, end_current; /* its current items all lie between these; 0, 0 for none */
} shelf_device;

/* A zeroed shelf is empty. */
typedef struct shelf {
    arena memory;
    shelf_item *items; /* for the space's back end and objective */
    size_t count;
    shelf_device *devices;
    size_t device_count;
} shelf;

/* Leaves the shelf empty on failure. */
bool shelf_load(shelf *out, db *database, const space *s, kerf_error *err);
void shelf_free(shelf *winners);
/* NULL if the model has no current result. */
const shelf_device *shelf_find_tuned(const shelf *winners, const device_model *model);
/* Reads the item's best trials from the database, unless that is done. */
bool shelf_read_ranking(shelf *winners, shelf_item *item, db *database, kerf_error *err);
