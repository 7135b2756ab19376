/* Rows in. */
#include "base/clock.h"
#include "base/hash.h"
#include "db/rows.h"

#include <math.h>

static const char *or_empty(const char *string) {
    return string ? string : "";
}

/* ---- Spaces ---- */

query start_on_versions(db *handle, const char *sql, const db_space *space, kerf_error *err) {
    query q = query_start(handle, sql, err);
    bind_text(&q, space->name);
    bind_text(&q, BACKEND_NAMES[space->backend]);
    return q;
}

bool insert_space(db *handle, const char *sql, const db_space *space, kerf_error *err) {
    query insert = start_on_versions(handle, sql, space, err);
    bind_text(&insert, or_empty(space->fingerprint));
    bind_text(&insert, or_empty(space->bundle));
    bind_real(&insert, space->stored_at);
    return query_run(&insert) && refresh_staleness(handle, space, err);
}

/* Imported results have no fingerprint: they are never stale, and make nothing stale. */
bool refresh_staleness(db *handle, const db_space *space, kerf_error *err) {
    query mark = start_on_versions(
        handle,
        "WITH newest(id) AS (SELECT id FROM spaces WHERE name = ?1 AND backend = ?2 "
        "ORDER BY fingerprint = '', stored_at DESC, fingerprint LIMIT 1) "
        "UPDATE spaces SET stale = (fingerprint <> '' AND id NOT IN newest) WHERE name = ?1 "
        "AND backend = ?2 AND stale IS NOT (fingerprint <> '' AND id NOT IN newest)",
        space, err);
    return query_run(&mark);
}

/* Now, unless a clock that ran ahead stamped another version. */
static bool stamp_as_newest(db *handle, db_space *space, kerf_error *err) {
    query q = start_on_versions(
        handle, "SELECT max(stored_at) FROM spaces WHERE name = ? AND backend = ?", space, err);
    space->stored_at = fmax(clock_unix(), query_row(&q) ? column_real(&q, 0) + 1e-3 : 0);
    return query_end(&q);
}

bool db_put_space(db *handle, const db_space *space, kerf_error *err) {
    static const char sql[] = INSERT_SPACE "UPDATE SET bundle = ?4, stored_at = ?5";
    db_space stamped = *space;
    return db_begin(handle, err) && db_end(handle,
                                           stamp_as_newest(handle, &stamped, err) &&
                                               insert_space(handle, sql, &stamped, err),
                                           err);
}

/* ---- Devices and problems ---- */

static void bind_device_key(query *q, const device_model *device) {
    bind_text(q, BACKEND_NAMES[device->backend]);
    bind_text(q, device->name);
    bind_text(q, device->arch);
    bind_integer(q, device->compute_units);
}

bool insert_device(db *handle, const char *sql, const device_model *device, kerf_error *err) {
    query q = query_start(handle, sql, err);
    bind_device_key(&q, device);
    bind_integer(&q, device->is_cpu);
    bind_integer(&q, device->has_f64);
    bind_integer(&q, device->warp_size);
    bind_integer(&q, device->max_threads);
    for (int axis = 0; axis < 3; axis++)
        bind_integer(&q, device->max_block[axis]);
    for (int axis = 0; axis < 3; axis++)
        bind_integer(&q, device->max_grid[axis]);
    bind_integer(&q, device->max_shared);
    return query_run(&q);
}

typedef struct problem_owners {
    int64_t space_id, device_id;
} problem_owners;

static bool find_owners(db *handle, const db_problem *problem, problem_owners *out,
                        kerf_error *err) {
    query q = query_start(handle,
                          "SELECT s.id, d.id FROM devices d JOIN spaces s USING(backend) "
                          "WHERE backend = ? AND d.name = ? AND arch = ? AND compute_units = ? "
                          "AND s.name = ? AND fingerprint = ?",
                          err);
    bind_device_key(&q, &problem->device);
    bind_text(&q, problem->space);
    bind_text(&q, or_empty(problem->fingerprint));
    bool found = query_row(&q);
    if (found) {
        out->space_id = column_integer(&q, 0);
        out->device_id = column_integer(&q, 0);
    }
    return query_end(&q) &&
           (found || fail_input(err, "%s does not hold this version of the space %s", handle->path,
                                problem->space));
}

static query start_on_problem(db *handle, const char *sql, problem_owners owners,
                              const db_problem *problem, kerf_error *err) {
    query q = query_start(handle, sql, err);
    bind_integer(&q, owners.space_id);
    bind_integer(&q, owners.device_id);
    bind_text(&q, OBJECTIVE_NAMES[problem->objective]);
    bind_text(&q, or_empty(problem->constants));
    bind_text(&q, or_empty(problem->size));
    bind_text(&q, or_empty(problem->origin));
    return q;
}

bool insert_problem(db *handle, const char *sql, db_problem *problem, kerf_error *err) {
    problem_owners owners = {0};
    if (!find_owners(handle, problem, &owners, err))
        return false;
    query insert = start_on_problem(handle, sql, owners, problem, err);
    bind_real(&insert, problem->stored_at);
    bind_text(&insert, problem->default_config);
    bind_real(&insert, problem->work_bytes);
    bind_real(&insert, problem->work_flop);
    bind_real(&insert, problem->limit_gb_per_s);
    bind_real(&insert, problem->limit_gflops);
    if (!query_run(&insert))
        return false;
    query find = start_on_problem(handle,
                                  "SELECT id FROM problems WHERE space_id = ? AND device_id = ? "
                                  "AND objective = ? AND constants = ? AND size = ? AND origin = ?",
                                  owners, problem, err);
    return query_integer(&find, &problem->id);
}

bool db_put_problem(db *handle, db_problem *problem, kerf_error *err) {
    static const char device_sql[] = INSERT_DEVICE
        "UPDATE SET (" DEVICE_COLUMNS ") = (?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15)";
    static const char problem_sql[] =
        INSERT_PROBLEM "UPDATE SET stored_at = excluded.stored_at, "
                       "default_config = ifnull(excluded.default_config, default_config), "
                       "work_bytes = ifnull(excluded.work_bytes, work_bytes), "
                       "work_flop = ifnull(excluded.work_flop, work_flop), "
                       "limit_gb_per_s = ifnull(excluded.limit_gb_per_s, limit_gb_per_s), "
                       "limit_gflops = ifnull(excluded.limit_gflops, limit_gflops)";
    problem->stored_at = clock_unix();
    return db_begin(handle, err) &&
           db_end(handle,
                  insert_device(handle, device_sql, &problem->device, err) &&
                      insert_problem(handle, problem_sql, problem, err),
                  err);
}

/* ---- Trials ---- */

/* A judge's id is a hash of its contents, so it is the same in every database. */
static bool insert_judge(db *handle, const db_judge *judge, int64_t *id, kerf_error *err) {
    const char *strings[] = {judge->reference, judge->tolerance, judge->inputs,
                             judge->scalars,   judge->driver,    judge->compiler};
    double limits[] = {judge->compile_timeout_s, judge->run_timeout_s};
    uint64_t hash = hash_bytes(0, limits, sizeof limits);
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        hash = hash_string(hash, or_empty(strings[i]));
    if (*id == (int64_t)(hash >> 1))
        return true;
    *id = (int64_t)(hash >> 1);
    query q = query_start(handle,
                          "INSERT OR IGNORE INTO judges(id, " JUDGE_COLUMNS
                          ") VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?)",
                          err);
    bind_integer(&q, *id);
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        bind_text(&q, or_empty(strings[i]));
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        bind_real(&q, limits[i]);
    return query_run(&q);
}

bool insert_trial(db *handle, const char *sql, int64_t problem_id, const db_trial *trial,
                  int64_t *last_judge, kerf_error *err) {
    bool ok = trial->status == TRIAL_OK;
    if (ok && !is_time(trial->time_ms))
        return fail_input(err, "the ok trial %s has no valid time", trial->config);
    if (!insert_judge(handle, &trial->judge, last_judge, err))
        return false;
    query q = query_start(handle, sql, err);
    bind_integer(&q, problem_id);
    bind_text(&q, trial->config);
    bind_real(&q, trial->first_tried_at);
    bind_integer(&q, *last_judge);
    bind_text(&q, TRIAL_STATUS_NAMES[trial->status]);
    bind_integer(&q, trial->transient);
    bind_text(&q, trial->message);
    bind_real(&q, ok ? trial->time_ms : NAN);
    bind_real(&q, ok ? trial->spread_ms : NAN);
    bind_integer(&q, trial->samples);
    bind_real(&q, ok ? trial->rank_ms : NAN);
    bind_text(&q, DB_REACH_NAMES[trial->reach]);
    bind_real(&q, trial->compile_ms);
    bind_integer(&q, trial->registers);
    bind_integer(&q, trial->shared_bytes);
    bind_integer(&q, trial->spill_bytes);
    bind_real(&q, trial->measured_at);
    return query_run(&q);
}

static bool run_on_problem(db *handle, const char *sql, int64_t problem_id, kerf_error *err) {
    query q = query_start(handle, sql, err);
    bind_integer(&q, problem_id);
    return query_run(&q);
}

bool refresh_winners(db *handle, int64_t problem_id, kerf_error *err) {
    static const char sql[] =
        "INSERT INTO winners SELECT ?1, * FROM (SELECT config, time_ms, reach FROM trials "
        "INDEXED BY ranking WHERE problem_id = ?1 AND status = 'ok' ORDER BY " RANK_ORDER
        " LIMIT 1) LEFT JOIN (SELECT config, time_ms FROM trials INDEXED BY any_size WHERE "
        "problem_id = ?1 AND status = 'ok' AND reach = 'any-size' ORDER BY " RANK_ORDER " LIMIT 1)";
    return run_on_problem(handle, "DELETE FROM winners WHERE problem_id = ?", problem_id, err) &&
           run_on_problem(handle, sql, problem_id, err);
}

/* Another process may have pruned it. */
static bool check_problem(db *handle, int64_t problem_id, kerf_error *err) {
    query q = query_start(handle, "SELECT 1 FROM problems WHERE id = ?", err);
    bind_integer(&q, problem_id);
    bool found = query_row(&q);
    return query_end(&q) &&
           (found || fail(err, KERF_IO_ERROR,
                          "these results were pruned from %s as stale during the run; run it again",
                          handle->path));
}

bool db_put_trials(db *handle, int64_t problem_id, const db_trial *trials, size_t count,
                   bool new_finals, kerf_error *err) {
    static const char end_finals[] =
        "UPDATE trials INDEXED BY ranking SET rank_ms = NULL "
        "WHERE problem_id = ? AND status = 'ok' AND (rank_ms IS NULL) = 0";
    if (!db_begin(handle, err))
        return false;
    bool ok = check_problem(handle, problem_id, err) &&
              (!new_finals || run_on_problem(handle, end_finals, problem_id, err));
    int64_t judge = 0;
    for (size_t i = 0; ok && i < count; i++)
        ok = insert_trial(handle, INSERT_TRIAL REPLACE_TRIAL, problem_id, &trials[i], &judge, err);
    return db_end(handle, ok && refresh_winners(handle, problem_id, err), err);
}
