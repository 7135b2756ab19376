/* The inside of a kerf_db: the file, and what has been read from it. All but kerf_open() and
 * kerf_close() need `lock` held. */
#pragma once

#include "tuner/api/kept.h"
#include "tuner/lookup/stored_results.h"

#include <pthread.h>

/* A space as one request names it, under one back end and objective. */
typedef struct held_view {
    space *space;     /* NULL until needed */
    space *for_plans; /* a copy that they share, which may outlive the handle; NULL until needed */
    stored_results stored; /* zeroed until needed */
} held_view;

typedef struct held_space {
    struct held_space *next;
    unsigned backends;
    space_document *document; /* NULL if it comes from the database */
    held_view views[BACKEND_COUNT][OBJECTIVE_COUNT];
    char spec[];
} held_space;

struct kerf_db {
    pthread_mutex_t lock;
    char path[PATH_MAX]; /* "" if none can be named */
    db *file;            /* NULL while it cannot be read, and `trouble` says why */
    kerf_error trouble;
    held_space *spaces;
    arena stored_memory;
    device_model *stored_devices;
    size_t stored_device_count;
    bool devices_were_read;
    device_info described;        /* the last cl_device_id that a request gave */
    kept_devices kept;            /* it has its own lock */
    char manifest_path[PATH_MAX]; /* where requests are recorded, or "" */
    map recorded;                 /* hashes of those lines */
};

/* Opens the file if it has appeared, and forgets what was read if it has changed. Fails only for
 * want of memory; any other trouble is kept in the handle. */
bool handle_refresh(kerf_db *h, kerf_error *err);
/* After a failed read: closes the file and keeps `err` as the trouble, so that defaults are served.
 * False if `err` is no trouble with the file. */
bool handle_give_up_file(kerf_db *h, const kerf_error *err);

bool handle_find_space(kerf_db *h, const char *spec, held_space **out, kerf_error *err);
bool handle_find_view(kerf_db *h, held_space *held, backend_id which, kerf_objective objective,
                      held_view **out, kerf_error *err);
/* Fills `stored_devices`. */
bool handle_read_devices(kerf_db *h, kerf_error *err);
