/* A caller's filter, resolved against the database that it names. */
#pragma once

#include "db/db.h"
#include "tuner/kerf_tune.h"

struct problem;

/* One of the filter's problems, as stored rows would spell it. */
typedef struct wanted_problem {
    const char *space, *fingerprints[BACKEND_COUNT];
    kerf_objective objective;
    const char *constants, *size; /* NULL: any */
} wanted_problem;

typedef struct selection {
    db *db;
    const kerf_filter *filter;
    const char *space_name; /* NULL: every space */
    /* Of the space as it is now. NULL where the database's newest version counts as current. */
    const char *fingerprints[BACKEND_COUNT];
    db_basis bases[BACKEND_COUNT]; /* likewise */
    const char *device;            /* part of a name; NULL: any */
    wanted_problem *wanted;        /* one for each of the filter's problems */
    bool whole_device_name;
    int backend, objective; /* -1: any */
    bool left_out_outdated;
    bool is_lookup; /* the sizes and settings are a question to answer, and filter nothing */
    const kerf_listener *listener;
    text notes; /* each ends in a NUL */
    arena memory;
} selection;

/* A missing database is an error in either mode. Close it after a failure too. */
bool selection_open(selection *chosen, const kerf_filter *filter, const kerf_listener *listener,
                    db_mode mode, kerf_error *err);
/* Closes the database, and then hands the notes to the listener. */
void selection_close(selection *chosen);
/* Keeps a remark until selection_close(), since a listener must not run under a database's lock. */
void selection_note(selection *chosen, const char *format, ...) PRINTF_LIKE(2);

bool selection_is_stale(const selection *chosen, backend_id which, const char *fingerprint,
                        bool superseded);
/* Whether a trial of the current version was judged by another reference or tolerance. */
bool selection_is_outdated(const selection *chosen, const db_problem *owner, const db_trial *trial);
/* Whether it is among the filter's problems, if that has any. *is_stale is set if their files
 * differ. */
bool selection_wants(const selection *chosen, const db_problem *stored, bool *is_stale);
bool selection_has_device(const selection *chosen, const device_model *device);
/* Sets what the filter's settings name. */
bool selection_apply_settings(const selection *chosen, struct problem *p, kerf_error *err);
