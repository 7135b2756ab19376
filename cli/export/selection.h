/* The stored results that a command line picks out: [SPACE], --db, --device, --backend,
 * --objective, --size, --set and --stale, as far as the command takes them. */
#pragma once

#include "cli/args.h"
#include "db/db.h"

extern const flag FLAG_STALE;
#define SELECTION_FLAGS                                                                            \
    &FLAG_DEVICE, &FLAG_BACKEND, &FLAG_OBJECTIVE, &FLAG_SIZE, &FLAG_SET, &FLAG_STALE, &FLAG_DB

typedef struct selection {
    db *db;
    const args *given;
    const char *space_name; /* NULL: every space */
    /* Of SPACE as it is now. NULL where the database's newest version counts as current. */
    const char *fingerprints[BACKEND_COUNT];
    const char *device; /* part of a name; NULL: any */
    bool whole_device_name;
    int backend, objective; /* -1: any */
    struct typed_size *sizes;
    struct typed_setting *settings;
    size_t size_count, setting_count;
    arena memory;
} selection;

/* A missing database is an error in either mode. Close it after a failure too. */
bool selection_open(selection *chosen, const args *given, db_mode mode, kerf_error *err);
void selection_close(selection *chosen);

bool selection_is_stale(const selection *chosen, backend_id which, const char *fingerprint,
                        bool superseded);
bool selection_has_device(const selection *chosen, const device_model *device);
