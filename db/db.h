/* The tuning database: all of kerf's SQL. It knows no GPU and no expression; sizes, constants and
 * configurations are compact JSON objects, compared as text. A handle serves one thread at a time.
 *
 * Readers stream rows to a visitor, in flat memory. A row's strings are never NULL and last until
 * the visitor returns. A visitor returns false to stop, which is no error, and may call other
 * readers. Part of libkerf: nothing here prints or exits, even when memory runs out. */
#pragma once

#include "base/file.h"
#include "base/json.h"
#include "base/model.h"

typedef struct db db;

typedef enum db_mode {
    DB_READ, /* creates nothing; a missing file is KERF_NOT_FOUND, an empty one has no rows */
    DB_WRITE /* creates the file and its folders, and migrates an older format */
} db_mode;

/* `given`, else $KERF_DB, else kerf/kerf.db under the XDG data folder. */
bool db_resolve_path(const char *given, char out[PATH_MAX], kerf_error *err);
/* A file that is not kerf's, is damaged or is newer is KERF_BAD_DATABASE, and is left untouched. */
bool db_open(const char *path, db_mode mode, db **out, kerf_error *err);
void db_close(db *handle);
/* While waiting for another process's lock, gives up as soon as `cancelled` returns true. */
void db_set_cancel(db *handle, bool (*cancelled)(void));
/* Whether the file was written, replaced or removed since the last call, or since it was opened.
 * Takes no lock and about a microsecond. A handle stays with the file it opened: after a change,
 * open the path again. */
bool db_changed(db *handle);
const char *db_path(const db *handle);

/* ---- Rows ---- */

/* One version of a space, for one back end. */
typedef struct db_space {
    const char *name;
    backend_id backend;
    const char *fingerprint; /* "" for imported results */
    const char *bundle;      /* the definition with its sources, as JSON; "" for imported results */

    /* Set by readers. */
    bool superseded;  /* another version of this name and back end was stored more recently */
    double stored_at; /* Unix seconds */
} db_space;

/* What trials are filed under. The fields down to `origin` are the key. */
typedef struct db_problem {
    const char *space, *fingerprint;
    device_model device;
    kerf_objective objective;
    const char *constants, *size; /* {"RADIUS":8}, {"width":640,"height":480}; "{}" for none */
    const char *origin;           /* "" if kerf measured it here, else the format imported from */

    const char *default_config;          /* "" if unknown */
    double work_bytes, work_flop;        /* of one run; 0 if the space does not say */
    double limit_gb_per_s, limit_gflops; /* the device's measured limits; 0 if unknown */

    /* Set by readers. */
    int64_t id;
    bool superseded;   /* another version of this space and back end was stored more recently */
    double default_ms; /* the default's time; NaN unless it has an ok trial */
    double stored_at;  /* Unix seconds */
} db_problem;

/* What a verdict rested on. When one of these changes, `tune` checks again what it could alter. */
typedef struct db_judge {
    const char *reference, *tolerance, *inputs, *scalars; /* hashes or descriptions */
    const char *driver, *compiler;
    double compile_timeout_s, run_timeout_s;
} db_judge;

typedef enum db_reach {
    DB_REACH_UNTESTED,   /* served for its exact size only, like the next */
    DB_REACH_EXACT_SIZE, /* failed at a ragged size */
    DB_REACH_ANY_SIZE    /* passed at a ragged size */
} db_reach;
enum { DB_REACH_COUNT = DB_REACH_ANY_SIZE + 1 };
extern const char *const DB_REACH_NAMES[DB_REACH_COUNT];

/* The one current result of a configuration. Ok trials are ranked: finalists by `rank_ms`, then the
 * rest by `time_ms`, then by `config`. The first is the problem's winner. */
typedef struct db_trial {
    const char *config; /* keys sorted by strcmp() */
    trial_status status;
    bool transient;      /* the surroundings caused the failure, so the next run tries again */
    const char *message; /* the cause of a failure */
    double time_ms, spread_ms; /* median and interquartile range; NaN unless ok */
    int64_t samples;
    /* A finalist's time, or just under the best for a winner kept within noise; else NaN. */
    double rank_ms;
    db_reach reach;
    double compile_ms;
    int64_t registers, shared_bytes, spill_bytes; /* the most of its kernels; -1 if unknown */
    double first_tried_at, measured_at;           /* Unix seconds */
    db_judge judge;
} db_trial;

/* ---- Writing. Each call is atomic, or part of the transaction that db_begin() opened. ---- */

bool db_begin(db *handle, kerf_error *err);
/* The same for any number of rows, in flat memory and with readers let in. It works on a temporary
 * copy, so it costs time in proportion to the whole file. Not inside another transaction. */
bool db_begin_bulk(db *handle, kerf_error *err);
/* With `keep`, commits. Without, rolls back and returns false, leaving `err` alone. */
bool db_end(db *handle, bool keep, kerf_error *err);

/* Stores this version, or updates its bundle, and makes it the newest of its name and back end. */
bool db_put_space(db *handle, const db_space *space, kerf_error *err);
/* Finds or adds the problem and sets its id; updates the device's limits and any of the other
 * fields that is not "" or 0. Its space must be stored. */
bool db_put_problem(db *handle, db_problem *problem, kerf_error *err);
/* Adds or replaces trials, keeping the earlier `first_tried_at`, and brings the winners up to date,
 * in time that does not grow with the trials already stored. With `new_finals`, the problem's other
 * trials stop being finalists. */
bool db_put_trials(db *handle, int64_t problem_id, const db_trial *trials, size_t count,
                   bool new_finals, kerf_error *err);

/* ---- Reading ---- */

/* Readers between these two see one state of the file. Writers wait meanwhile, so be brief. */
bool db_begin_read(db *handle, kerf_error *err);
void db_end_read(db *handle);

/* Parses a row's size, constants or configuration. NULL, as a damaged database, if it is no JSON
 * object. The caller frees it with cJSON_Delete(). */
cJSON *db_parse_object(const db *handle, const char *json, kerf_error *err);

typedef bool db_space_visitor(void *context, const db_space *space);
typedef bool db_problem_visitor(void *context, const db_problem *problem);
typedef bool db_trial_visitor(void *context, const db_trial *trial);
typedef bool db_device_visitor(void *context, const device_model *device);

/* The versions of the space `name` (NULL: of every space), by name, the newest first. */
bool db_each_space(db *handle, const char *name, db_space_visitor *visit, void *context,
                   kerf_error *err);
/* By back end, then name. */
bool db_each_device(db *handle, db_device_visitor *visit, void *context, kerf_error *err);
/* The problems of the space `name` (NULL: of every space), in an order set by their keys alone. */
bool db_each_problem(db *handle, const char *name, db_problem_visitor *visit, void *context,
                     kerf_error *err);
/* Ok trials in rank order, then failures by configuration. */
bool db_each_trial(db *handle, int64_t problem_id, db_trial_visitor *visit, void *context,
                   kerf_error *err);
/* Adds to `counts`, by status. */
bool db_count_trials(db *handle, int64_t problem_id, int64_t counts[TRIAL_STATUS_COUNT],
                     kerf_error *err);

typedef struct db_winner {
    const char *config;
    double time_ms;
    db_reach reach;
} db_winner;

/* `problem` has its key, id and `superseded` only. */
typedef bool db_winner_visitor(void *context, const db_problem *problem, const db_winner *winner);

/* For lookups: each problem's winner and then, if that is another trial, its best trial that passed
 * at a ragged size. Reads no trial, and takes about a microsecond or two a row. */
bool db_each_winner(db *handle, const char *name, db_winner_visitor *visit, void *context,
                    kerf_error *err);
