/* Part of kerf_tune.h: looking after a database. */
#ifndef KERF_STORE_H
#define KERF_STORE_H

#include "tuner/kerf_tune.h"

/* ---- Merging and pruning ---- */

typedef struct kerf_merge_options {
    const char *db; /* as for kerf_open(); created if it is missing */
    const char *const *paths;
    size_t path_count;
    kerf_listener listener; /* cancelling ends the wait for another process's lock */
    void *reserved[8];
} kerf_merge_options;

/* Adds other databases, which are only read: all of them or none. `json`, which may be NULL, gets
 * {"databases": 2, "new_trials": 10, "trials": 30, "database": PATH}. */
KERF_API kerf_status kerf_merge(const kerf_merge_options *options, char **json, kerf_error *err);

typedef struct kerf_prune_options {
    const char *db;    /* as for kerf_open(), but it must exist */
    const char *space; /* NULL: every space. A file or a built-in is the version that is kept. */
    int dry_run;       /* not 0: change nothing */
    kerf_listener listener;
    void *reserved[8];
} kerf_prune_options;

/* Deletes the results of stale versions of spaces, and shrinks the file. `json`, which may be NULL,
 * gets {"dry_run": false, "stale": [{"space", "backend", "fingerprint", "problems", "trials"}]}. */
KERF_API kerf_status kerf_prune(const kerf_prune_options *options, char **json, kerf_error *err);

#endif
