/* Rows out. The file may come from anywhere, so every value is checked or has a fallback. */
#include "db/rows.h"

#include <math.h>
#include <string.h>

const char *const DB_REACH_NAMES[DB_REACH_COUNT] = {"untested", "exact-size", "any-size"};

/* Every name when the parameter is NULL, since blobs sort after all text. Uses the index. */
#define NAMED_SPACE "s.name BETWEEN ifnull(?1, '') AND ifnull(?1, x'')"
#define PROBLEM_KEY "p.id, s.name, fingerprint, stale, objective, constants, size, origin, " DEVICE
#define PROBLEM_TABLES                                                                             \
    "spaces s CROSS JOIN problems p ON space_id = s.id CROSS JOIN devices d ON d.id = device_id"
/* ?2 is false for format 1, whose vetoes are slow to find and leave no trial ok at their size. */
#define SELECT_TRIALS                                                                              \
    "SELECT config, first_tried_at, " TRIAL_COLUMNS ", " JUDGE_COLUMNS ", j.basis, "               \
    "NOT " BASIS_HOLDS(                                                                            \
        "j") ", iif(?2, " VETOED_AT_OWN_SIZE ", 0) FROM problems p "                               \
             "CROSS JOIN spaces s ON s.id = p.space_id CROSS JOIN trials t ON problem_id = ?1 "    \
             "LEFT JOIN judges j ON j.id = t.judge_id WHERE p.id = ?1 "

bool db_basis_holds(db_basis basis, const db_judge *judge) {
    if (!*or_empty(basis.whole))
        return true;
    if (*or_empty(judge->basis))
        return strcmp(judge->basis, basis.whole) == 0;
    return !*or_empty(judge->tolerance) ||
           strcmp(judge->tolerance, or_empty(basis.tolerances)) == 0;
}

cJSON *db_parse_object(const db *handle, const char *json, kerf_error *err) {
    cJSON *object = json_parse(json, strlen(json), err);
    if (cJSON_IsObject(object))
        return object;
    if (object || err->code != KERF_NO_MEMORY)
        fail_damaged(handle, "a size or a configuration is not a JSON object", err);
    cJSON_Delete(object);
    return NULL;
}

static void column_name(query *q, char *out, size_t capacity) {
    const char *name = column_text(q);
    size_t length = strnlen(name, capacity - 1);
    memcpy(out, name, length);
    out[length] = '\0';
}

double column_time(query *q) {
    double time_ms = column_real(q, NAN);
    if (!is_time(time_ms))
        query_damaged(q, "an ok trial has no valid time");
    return time_ms;
}

void column_device(query *q, device_model *out) {
    out->backend = (backend_id)column_choice(q, BACKEND_NAMES, BACKEND_COUNT);
    column_name(q, out->name, sizeof out->name);
    column_name(q, out->arch, sizeof out->arch);
    out->compute_units = column_integer(q, 0);
    out->is_cpu = column_integer(q, 0) != 0;
    out->has_f64 = column_integer(q, 0) != 0;
    out->warp_size = column_integer(q, 0);
    out->max_threads = column_integer(q, 0);
    for (int axis = 0; axis < 3; axis++)
        out->max_block[axis] = column_integer(q, 0);
    for (int axis = 0; axis < 3; axis++)
        out->max_grid[axis] = column_integer(q, 0);
    out->max_shared = column_integer(q, 0);
}

static void column_problem_key(query *q, db_problem *out) {
    *out = (db_problem){.default_config = "", .spellings = "", .default_ms = NAN};
    out->id = column_integer(q, 0);
    out->space = column_text(q);
    out->fingerprint = column_text(q);
    out->superseded = column_integer(q, 0) != 0;
    out->objective = (kerf_objective)column_choice(q, OBJECTIVE_NAMES, OBJECTIVE_COUNT);
    out->constants = column_text(q);
    out->size = column_text(q);
    out->origin = column_text(q);
    column_device(q, &out->device);
}

void column_judge(query *q, db_judge *out) {
    out->reference = column_text(q);
    out->tolerance = column_text(q);
    out->inputs = column_text(q);
    out->scalars = column_text(q);
    out->driver = column_text(q);
    out->compiler = column_text(q);
    out->compile_timeout_s = column_real(q, 0);
    out->run_timeout_s = column_real(q, 0);
    out->basis = column_text(q);
}

db_carry column_carry(query *q) {
    int64_t stored = column_integer(q, DB_MEASURED);
    return stored == DB_MEASURED || stored == DB_CARRIED_HERE ? (db_carry)stored
                                                              : DB_CARRIED_ELSEWHERE;
}

static void column_trial(query *q, db_trial *out) {
    out->config = column_text(q);
    out->first_tried_at = column_real(q, 0);
    out->status = (trial_status)column_choice(q, TRIAL_STATUS_NAMES, TRIAL_STATUS_COUNT);
    out->transient = column_integer(q, 0) != 0;
    out->message = column_text(q);
    out->time_ms = out->status == TRIAL_OK ? column_time(q) : column_real(q, NAN);
    out->spread_ms = column_real(q, NAN);
    out->samples = column_integer(q, 0);
    out->rank_ms = column_real(q, NAN);
    out->reach = (db_reach)column_choice(q, DB_REACH_NAMES, DB_REACH_COUNT);
    out->compile_ms = column_real(q, NAN);
    out->registers = column_integer(q, -1);
    out->shared_bytes = column_integer(q, -1);
    out->spill_bytes = column_integer(q, -1);
    out->measured_at = column_real(q, 0);
    out->doubted = column_integer(q, 0) != 0;
    out->confirmed = column_integer(q, 0) != 0;
    out->tied = column_integer(q, 0) != 0;
    out->verified_range = column_text(q);
    out->passed_sizes = column_text(q);
    out->unchecked = column_text(q);
    out->carried = column_carry(q);
    column_judge(q, &out->judge);
    out->other_basis = column_integer(q, 0) != 0;
    out->vetoed = column_integer(q, 0) != 0;
    out->servable = out->status == TRIAL_OK && !out->other_basis && !out->vetoed;
}

bool db_each_space(db *handle, const char *name, db_space_visitor *visit, void *context,
                   kerf_error *err) {
    /* Sorting the ids alone keeps the bundles out of the sorter. */
    static const char sql[] =
        "SELECT name, backend, fingerprint, stale, stored_at, id FROM spaces s WHERE " NAMED_SPACE
        " ORDER BY name, fingerprint = '', stale IS 1, stored_at DESC, backend, fingerprint";
    query q = query_start_reading(handle, sql, err);
    bind_text(&q, name);
    bool ok = true;
    for (bool more = true; more && query_row(&q);) {
        db_space space;
        space.name = column_text(&q);
        space.backend = (backend_id)column_choice(&q, BACKEND_NAMES, BACKEND_COUNT);
        space.fingerprint = column_text(&q);
        space.superseded = column_integer(&q, 0) != 0;
        space.stored_at = column_real(&q, 0);
        query bundle = query_start_reading(
            handle, "SELECT bundle, basis, tolerances FROM spaces WHERE id = ?", err);
        bind_integer(&bundle, column_integer(&q, 0));
        bool found = query_row(&bundle);
        if (found) {
            space.bundle = column_text(&bundle);
            space.basis.whole = column_text(&bundle);
            space.basis.tolerances = column_text(&bundle);
        }
        more = found && !q.failed && !bundle.failed && visit(context, &space);
        ok = query_end(&bundle);
    }
    return query_end(&q) && ok;
}

bool db_each_device(db *handle, db_device_visitor *visit, void *context, kerf_error *err) {
    static const char sql[] = "SELECT " DEVICE " FROM devices d ORDER BY 1, 2, 3, 4";
    query q = query_start_reading(handle, sql, err);
    for (bool more = true; more && query_row(&q);) {
        device_model device = {0};
        column_device(&q, &device);
        more = !q.failed && visit(context, &device);
    }
    return query_end(&q);
}

bool db_each_problem(db *handle, const char *name, db_problem_visitor *visit, void *context,
                     kerf_error *err) {
    /* Shorter texts first puts 640 before 1920. */
    static const char sql[] =
        "SELECT " PROBLEM_KEY
        ", p.stored_at, default_config, spellings, work_bytes, work_flop, limit_gb_per_s, "
        "limit_gflops, (SELECT time_ms FROM trials WHERE problem_id = p.id AND config = "
        "default_config AND status = 'ok') FROM " PROBLEM_TABLES " WHERE " NAMED_SPACE
        " ORDER BY s.name, d.backend, d.name, arch, compute_units, objective DESC, "
        "length(constants), constants, length(size), size, origin, fingerprint";
    query q = query_start_reading(handle, sql, err);
    bind_text(&q, name);
    for (bool more = true; more && query_row(&q);) {
        db_problem problem;
        column_problem_key(&q, &problem);
        problem.stored_at = column_real(&q, 0);
        problem.default_config = column_text(&q);
        problem.spellings = column_text(&q);
        problem.work_bytes = column_real(&q, 0);
        problem.work_flop = column_real(&q, 0);
        problem.limit_gb_per_s = column_real(&q, 0);
        problem.limit_gflops = column_real(&q, 0);
        problem.default_ms = column_real(&q, NAN);
        more = !q.failed && visit(context, &problem);
    }
    return query_end(&q);
}

typedef enum trial_filter { EVERY_TRIAL, SERVABLE_TRIALS, WITHHELD_TRIALS } trial_filter;

typedef struct trial_walk {
    db *handle;
    int64_t problem_id;
    db_trial_visitor *visit;
    void *context;
    bool stopped, skipped_any;
} trial_walk;

static bool visit_trials(trial_walk *walk, const char *sql, trial_filter filter, kerf_error *err) {
    if (walk->stopped)
        return true;
    query q = query_start_reading(walk->handle, sql, err);
    bind_integer(&q, walk->problem_id);
    bind_integer(&q, format_is_current(walk->handle));
    while (!walk->stopped && query_row(&q)) {
        db_trial trial;
        column_trial(&q, &trial);
        if (filter == EVERY_TRIAL || trial.servable == (filter == SERVABLE_TRIALS))
            walk->stopped = q.failed || !walk->visit(walk->context, &trial);
        else
            walk->skipped_any = true;
    }
    return query_end(&q);
}

bool db_each_trial(db *handle, int64_t problem_id, db_trial_visitor *visit, void *context,
                   kerf_error *err) {
    static const char ranked[] = SELECT_TRIALS "AND status = 'ok' ORDER BY " RANK_ORDER;
    static const char failed[] = SELECT_TRIALS "AND status IS NOT 'ok' ORDER BY config";
    if (!db_begin_read(handle, err))
        return false;
    trial_walk walk = {handle, problem_id, visit, context, false, false};
    bool ok = visit_trials(&walk, ranked, SERVABLE_TRIALS, err) &&
              (!walk.skipped_any || visit_trials(&walk, ranked, WITHHELD_TRIALS, err)) &&
              visit_trials(&walk, failed, EVERY_TRIAL, err);
    db_end_read(handle);
    return ok;
}

bool db_each_trial_unranked(db *handle, int64_t problem_id, db_trial_visitor *visit, void *context,
                            kerf_error *err) {
    trial_walk walk = {handle, problem_id, visit, context, false, false};
    return visit_trials(&walk, SELECT_TRIALS "ORDER BY config", EVERY_TRIAL, err);
}

bool db_count_trials(db *handle, int64_t problem_id, int64_t counts[TRIAL_STATUS_COUNT],
                     kerf_error *err) {
    query q = query_start_reading(handle, "SELECT status FROM trials WHERE problem_id = ?", err);
    bind_integer(&q, problem_id);
    while (query_row(&q))
        counts[column_choice(&q, TRIAL_STATUS_NAMES, TRIAL_STATUS_COUNT)]++;
    return query_end(&q);
}

bool db_each_winner(db *handle, const char *name, db_winner_visitor *visit, void *context,
                    kerf_error *err) {
    static const char sql[] =
        "SELECT " PROBLEM_KEY ", config, time_ms, reach, any_size_config, any_size_time_ms "
        "FROM " PROBLEM_TABLES " CROSS JOIN winners ON problem_id = p.id WHERE " NAMED_SPACE;
    query q = query_start_reading(handle, sql, err);
    bind_text(&q, name);
    for (bool more = true; more && query_row(&q);) {
        db_problem problem;
        db_winner winner, fallback = {.reach = DB_REACH_ANY_SIZE};
        column_problem_key(&q, &problem);
        winner.config = column_text(&q);
        winner.time_ms = column_time(&q);
        winner.reach = (db_reach)column_choice(&q, DB_REACH_NAMES, DB_REACH_COUNT);
        fallback.config = column_text(&q);
        bool has_fallback = winner.reach != DB_REACH_ANY_SIZE && *fallback.config;
        fallback.time_ms = has_fallback ? column_time(&q) : NAN;
        more = !q.failed && visit(context, &problem, &winner) &&
               (!has_fallback || visit(context, &problem, &fallback));
    }
    return query_end(&q);
}
