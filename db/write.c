/* Devices, problems and trials in. */
#include "base/clock.h"
#include "base/hash.h"
#include "db/vetoes.h"

#include <math.h>

/* ---- Devices and problems ---- */

void bind_model(query *q, const device_model *device) {
    bind_text(q, device->name);
    bind_text(q, device->arch);
    bind_integer(q, device->compute_units);
}

static void bind_device_key(query *q, const device_model *device) {
    bind_text(q, BACKEND_NAMES[device->backend]);
    bind_model(q, device);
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

bool find_owners(db *handle, const db_problem *problem, owner_ids *out, kerf_error *err) {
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

static query start_on_problem(db *handle, const char *sql, owner_ids owners,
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
    owner_ids owners = {0};
    if (!find_owners(handle, problem, &owners, err))
        return false;
    query insert = start_on_problem(handle, sql, owners, problem, err);
    bind_real(&insert, problem->stored_at);
    bind_text(&insert, problem->default_config);
    bind_real(&insert, problem->work_bytes);
    bind_real(&insert, problem->work_flop);
    bind_real(&insert, problem->limit_gb_per_s);
    bind_real(&insert, problem->limit_gflops);
    bind_text(&insert, problem->spellings);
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
                       "spellings = ifnull(excluded.spellings, spellings), "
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
bool insert_judge(db *handle, const db_judge *judge, int64_t *id, kerf_error *err) {
    const char *strings[] = {judge->reference, judge->tolerance, judge->inputs,
                             judge->scalars,   judge->driver,    judge->compiler};
    double limits[] = {judge->compile_timeout_s, judge->run_timeout_s};
    uint64_t hash = hash_bytes(0, limits, sizeof limits);
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        hash = hash_string(hash, or_empty(strings[i]));
    if (*or_empty(judge->basis))
        hash = hash_string(hash, judge->basis);
    if (*id == (int64_t)(hash >> 1))
        return true;
    *id = (int64_t)(hash >> 1);
    query q = query_start(handle,
                          "INSERT OR IGNORE INTO judges(id, " JUDGE_COLUMNS
                          ", basis) VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, ''))",
                          err);
    bind_integer(&q, *id);
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        bind_text(&q, or_empty(strings[i]));
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        bind_real(&q, limits[i]);
    bind_text(&q, judge->basis);
    return query_run(&q);
}

bool insert_trial(db *handle, const char *sql, int64_t problem_id, const db_trial *trial,
                  int64_t judge_id, kerf_error *err) {
    bool ok = trial->status == TRIAL_OK;
    if (ok && !is_time(trial->time_ms))
        return fail_input(err, "the ok trial %s has no valid time", trial->config);
    query q = query_start(handle, sql, err);
    bind_integer(&q, problem_id);
    bind_text(&q, trial->config);
    bind_real(&q, trial->first_tried_at);
    bind_integer(&q, judge_id);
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
    bind_integer(&q, trial->doubted);
    bind_integer(&q, ok && trial->confirmed);
    bind_integer(&q, ok && trial->tied);
    bind_text(&q, ok ? trial->verified_range : NULL);
    bind_text(&q, ok ? trial->passed_sizes : NULL);
    bind_text(&q, trial->unchecked);
    bind_integer(&q, trial->carried);
    return query_run(&q);
}

static bool end_finals(db *handle, int64_t problem_id, kerf_error *err) {
    query q = query_start(handle,
                          "UPDATE trials INDEXED BY ranking SET rank_ms = NULL, tied = 0 "
                          "WHERE problem_id = ? AND status = 'ok' AND (rank_ms IS NULL) = 0",
                          err);
    bind_integer(&q, problem_id);
    return query_run(&q);
}

/* The vetoes go first, as they must see the pass that a failure replaces. */
static bool put_trial(db *handle, trial_owner *owner, const db_trial *trial, int64_t *judge_id,
                      kerf_error *err) {
    if (!insert_judge(handle, &trial->judge, judge_id, err))
        return false;
    int changes_before = sqlite3_total_changes(handle->sql);
    if (!vetoes_see_new_trial(handle, owner, trial, *judge_id, err))
        return false;
    bool vetoes_changed = sqlite3_total_changes(handle->sql) != changes_before;
    return insert_trial(handle, INSERT_TRIAL REPLACE_TRIAL, owner->problem_id, trial, *judge_id,
                        err) &&
           (!vetoes_changed || refresh_winners_with(handle, owner->ids, trial->config, err));
}

bool db_put_trials(db *handle, int64_t problem_id, const db_trial *trials, size_t count,
                   bool new_finals, kerf_error *err) {
    if (!db_begin(handle, err))
        return false;
    trial_owner owner;
    bool ok = trial_owner_read(handle, problem_id, &owner, err) &&
              (!new_finals || end_finals(handle, problem_id, err));
    int64_t judge_id = 0;
    for (size_t i = 0; ok && i < count; i++)
        ok = put_trial(handle, &owner, &trials[i], &judge_id, err);
    trial_owner_free(&owner);
    return db_end(handle, ok && refresh_winners(handle, problem_id, err), err);
}
