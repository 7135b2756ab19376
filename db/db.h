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
void db_set_cancel(db *handle, bool (*cancelled)(void *context), void *context);
/* Whether the file was written, replaced or removed since the last call, or since it was opened.
 * Takes no lock and about a microsecond. A handle stays with the file it opened: after a change,
 * open the path again. */
bool db_changed(db *handle);
const char *db_path(const db *handle);

/* ---- Rows ---- */

/* The reference and tolerances that a space's verdicts rest on: see tuner/lookup/basis.h. */
typedef struct db_basis {
    const char *whole;      /* "" if unknown, as in format 1; then every verdict holds */
    const char *tolerances; /* the part that format 1's verdicts can be compared by */
} db_basis;

/* One version of a space, for one back end. */
typedef struct db_space {
    const char *name;
    backend_id backend;
    const char *fingerprint; /* "" for imported results */
    const char *bundle;      /* the definition with its sources, as JSON; "" for imported results */
    db_basis basis;

    /* Set by readers. */
    bool superseded;  /* the name stands for another version */
    double stored_at; /* Unix seconds */
} db_space;

/* What trials are filed under. The fields down to `origin` are the key. */
typedef struct db_problem {
    const char *space, *fingerprint;
    device_model device;
    kerf_objective objective;
    const char *constants, *size; /* {"RADIUS":8}, {"width":640,"height":480}; "{}" for none */
    const char *origin;           /* "" if kerf measured it here, else the format imported from */

    const char *default_config;   /* "" if unknown */
    const char *spellings;        /* how an imported file spelt its values (1.0, True), or "" */
    double work_bytes, work_flop; /* of one run; 0 if the space does not say */
    double limit_gb_per_s, limit_gflops; /* the device's measured limits; 0 if unknown */

    /* Set by readers. */
    int64_t id;
    bool superseded;   /* the space's name stands for another version */
    double default_ms; /* the default's time; NaN unless it has an ok trial */
    double stored_at;  /* Unix seconds */
} db_problem;

/* What a verdict rested on. When one of these changes, `tune` checks again what it could alter. */
typedef struct db_judge {
    const char *basis; /* the space's db_basis.whole; "" in rows of format 1 */
    const char *reference, *tolerance, *inputs, *scalars; /* hashes or descriptions */
    const char *driver, *compiler;
    double compile_timeout_s, run_timeout_s;
} db_judge;

/* Whether a verdict of this judge was reached on this basis. If not, it is a question again. */
bool db_basis_holds(db_basis basis, const db_judge *judge);

typedef enum db_reach {
    DB_REACH_UNTESTED,   /* served at its own size and its `passed_sizes` only, like the next */
    DB_REACH_EXACT_SIZE, /* failed at another size, or could not be tried at one */
    DB_REACH_ANY_SIZE    /* passed at every size tried, so it may be served at others */
} db_reach;
enum { DB_REACH_COUNT = DB_REACH_ANY_SIZE + 1 };
extern const char *const DB_REACH_NAMES[DB_REACH_COUNT];

/* A carried trial has the time of an earlier version of the space, and the verdict of this one. */
typedef enum db_carry {
    DB_MEASURED,
    DB_CARRIED_HERE,     /* checked on its own model of device */
    DB_CARRIED_ELSEWHERE /* checked on another */
} db_carry;

/* The one current result of a configuration. Ok trials are ranked: finalists by `rank_ms`, then the
 * rest by `time_ms`, then by `config`. The first that is `servable` is the problem's winner. */
typedef struct db_trial {
    const char *config; /* keys sorted by strcmp() */
    trial_status status;
    db_reach reach;
    const char *message;       /* the cause of a failure */
    double time_ms, spread_ms; /* median and interquartile range; NaN unless ok */
    int64_t samples;
    /* A finalist's time, or just under the best for a winner kept within noise; else NaN. */
    double rank_ms;
    double compile_ms;
    int64_t registers, shared_bytes, spill_bytes; /* the most of its kernels; -1 if unknown */
    double first_tried_at, measured_at;           /* Unix seconds */
    db_judge judge;

    const char *verified_range; /* {"n":[1,8192]}, or "" */
    const char *passed_sizes;   /* [{"n":1},{"n":67}], each spelt as a problem's `size`; or "" */
    const char *unchecked;      /* what could not be checked, in plain words; or "" */
    bool transient; /* the surroundings caused the failure, so the next run tries again */
    bool doubted;   /* to be measured again, as after drift; it is still served */
    bool confirmed; /* passed a winner's checks at its own size */
    bool tied;      /* a finalist within noise of the winner */
    db_carry carried;

    /* Set by readers, by the basis stored with the space. */
    bool other_basis; /* the verdict rests on another reference or tolerance */
    bool vetoed;      /* a veto keeps it from being served at its own size */
    bool servable;    /* ok, and neither of those */
} db_trial;

/* A recorded failure, with what is needed to repeat the run. It is filed under a version of a
 * space, a device model and constants, and no later trial or merge overwrites it. */
typedef struct db_veto {
    const char *config, *size;
    trial_status status;
    const char *message;
    db_judge judge; /* which has the scalars */
    uint64_t seed;  /* of the inputs; 0 for those that trials are screened on */
    bool signed_inputs;
    const char *checker; /* the tool that found it, or "" */

    /* Set by readers. */
    device_model device;
    const char *constants;
    bool also_passed; /* at this same size, so the configuration is served nowhere */
    bool other_basis; /* by the basis stored with the space; then it vetoes nothing */
} db_veto;

/* ---- Writing. Each call is atomic, or part of the transaction that db_begin() opened. ---- */

bool db_begin(db *handle, kerf_error *err);
/* The same for any number of rows, in flat memory and with readers let in. It works on a temporary
 * copy, so it costs time in proportion to the whole file. Not inside another transaction. */
bool db_begin_bulk(db *handle, kerf_error *err);
/* With `keep`, commits. Without, rolls back and returns false, leaving `err` alone. */
bool db_end(db *handle, bool keep, kerf_error *err);

/* tuner/lookup/space_store.h builds on these four, for all of a space's back ends at once. */

/* Stores this version, or updates its bundle and basis, and makes the name stand for it. */
bool db_put_space(db *handle, const db_space *space, kerf_error *err);
/* Stores it if it is missing, and never changes what the name stands for. */
bool db_keep_space(db *handle, const db_space *space, kerf_error *err);
/* Makes the name stand for nothing on this back end. */
bool db_retire_space(db *handle, const char *name, backend_id backend, kerf_error *err);
/* Undoes db_put_space(space), unless another version has followed it. `previous` is what the name
 * stood for before, or NULL. */
bool db_withdraw_space(db *handle, const db_space *space, const db_space *previous,
                       kerf_error *err);

/* Files bytes under a key of a stored version, with which they are merged and pruned. They replace
 * any that were there, but a merge keeps its own. Only the name, back end and fingerprint of
 * `owner` are read. */
bool db_put_blob(db *handle, const db_space *owner, const char *key, const void *data, size_t bytes,
                 kerf_error *err);

/* Finds or adds the problem and sets its id; updates the device's limits and any of the other
 * fields that is not "" or 0. Its space must be stored. */
bool db_put_problem(db *handle, db_problem *problem, kerf_error *err);
/* Adds or replaces trials, keeping the earlier `first_tried_at`, and brings the winners up to date,
 * in time that does not grow with the trials already stored. With `new_finals`, the problem's other
 * trials stop being finalists or tied.
 *
 * A wrong or crashed trial that is not transient records its veto, with seed 0, unless one of that
 * size and judge stands: so put a veto that says more first. An ok trial lifts a veto of its size,
 * inputs and scalars whose `judge.reference` was another, as when an expected file is mended. */
bool db_put_trials(db *handle, int64_t problem_id, const db_trial *trials, size_t count,
                   bool new_finals, kerf_error *err);

/* Of `owner`, these two read the space, fingerprint, device and constants. Its space must be
 * stored. */
bool db_put_veto(db *handle, const db_problem *owner, const db_veto *veto, kerf_error *err);
/* For a veto as db_each_veto() gave it. It leaves a mark, so that no merge brings the veto back. */
bool db_lift_veto(db *handle, const db_problem *owner, const db_veto *veto, kerf_error *err);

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
typedef bool db_veto_visitor(void *context, const db_veto *veto);
typedef bool db_device_visitor(void *context, const device_model *device);

/* The versions of the space `name` (NULL: of every space), by name, the current first. */
bool db_each_space(db *handle, const char *name, db_space_visitor *visit, void *context,
                   kerf_error *err);
/* By back end, then name. */
bool db_each_device(db *handle, db_device_visitor *visit, void *context, kerf_error *err);
/* The problems of the space `name` (NULL: of every space), in an order set by their keys alone. */
bool db_each_problem(db *handle, const char *name, db_problem_visitor *visit, void *context,
                     kerf_error *err);
/* The one ranking: servable trials in rank order, then the other ok ones in rank order, then
 * failures by configuration. */
bool db_each_trial(db *handle, int64_t problem_id, db_trial_visitor *visit, void *context,
                   kerf_error *err);
/* The same trials in the order of their configurations, which is faster. */
bool db_each_trial_unranked(db *handle, int64_t problem_id, db_trial_visitor *visit, void *context,
                            kerf_error *err);

typedef struct db_veto_filter {
    const char *space, *fingerprint;
    backend_id backend;
    const device_model *device;     /* NULL: any */
    const char *constants, *config; /* NULL: any */
} db_veto_filter;

/* The vetoes that have not been lifted, by configuration. */
bool db_each_veto(db *handle, const db_veto_filter *filter, db_veto_visitor *visit, void *context,
                  kerf_error *err);
/* Appends what db_put_blob() filed, if *found. */
bool db_get_blob(db *handle, const db_space *owner, const char *key, text *out, bool *found,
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

/* Each problem's winner and then, if that is another trial, its best trial that may be served at
 * any size. Reads no trial, and takes about a microsecond or two a row. */
bool db_each_winner(db *handle, const char *name, db_winner_visitor *visit, void *context,
                    kerf_error *err);
