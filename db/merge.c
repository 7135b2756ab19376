/* The source goes through the readers, so that no damaged row gets in. */
#include "db/maintain.h"
#include "db/rows.h"

#define KEEP_GREATER(column)                                                                       \
    column " = coalesce(max(" column ", excluded." column "), " column ", excluded." column ")"

static const char MERGE_SPACE[] =
    INSERT_SPACE "UPDATE SET bundle = ?4, stored_at = ?5 WHERE (?5, ?4) > (stored_at, bundle)";

static const char MERGE_DEVICE[] = INSERT_DEVICE
    "UPDATE SET (" DEVICE_COLUMNS ") = (?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15) "
    "WHERE (?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15) > (" DEVICE_COLUMNS ")";

/* Total orders on rows; the greater row is kept. `t` is a table's name and a dot. */
#define PROBLEM_ORDER(t)                                                                           \
    "(" t "default_config IS NOT NULL, " t "stored_at, ifnull(" t "default_config, ''), "          \
    "ifnull(" t "work_bytes, 0), ifnull(" t "work_flop, 0))"

/* A verdict beats a failure of the surroundings, and then the later one wins. Two rows of one date
 * are copies of a measurement, and the greater is the one that has been through more since: the
 * check at a ragged size, or the end of its finals. The rest only breaks ties. */
#define TRIAL_ORDER(t)                                                                             \
    "(NOT " t "transient, " t "measured_at, " t "reach <> 'untested', " t "rank_ms IS NULL, " t    \
    "samples, " t "status, " t "reach, " t "judge_id, ifnull(" t "rank_ms, ''), "                  \
    "ifnull(" t "time_ms, ''), ifnull(" t "spread_ms, ''), ifnull(" t "compile_ms, ''), "          \
    "ifnull(" t "registers, ''), ifnull(" t "shared_bytes, ''), ifnull(" t "spill_bytes, ''), "    \
    "ifnull(" t "message, ''))"

// clang-format off
static const char MERGE_PROBLEM[] = INSERT_PROBLEM
    "UPDATE SET (stored_at, default_config, work_bytes, work_flop) = (excluded.stored_at, "
    "excluded.default_config, excluded.work_bytes, excluded.work_flop) "
    "WHERE " PROBLEM_ORDER("excluded.") " > " PROBLEM_ORDER("");

static const char MERGE_LIMITS[] = INSERT_PROBLEM
    "UPDATE SET " KEEP_GREATER("limit_gb_per_s") ", " KEEP_GREATER("limit_gflops");

static const char MERGE_TRIAL[] = INSERT_TRIAL REPLACE_TRIAL
    " WHERE " TRIAL_ORDER("excluded.") " > " TRIAL_ORDER("");
// clang-format on

typedef struct merging {
    db *target, *source;
    int64_t problem_id, last_judge;
    bool ok;
    kerf_error *err;
} merging;

static bool check_object(const merging *m, const char *json) {
    cJSON *object = db_parse_object(m->source, json, m->err);
    cJSON_Delete(object);
    return object != NULL;
}

static bool merge_space(void *context, const db_space *space) {
    merging *m = context;
    return m->ok = insert_space(m->target, MERGE_SPACE, space, m->err);
}

/* Whichever row is kept, it gets the earlier of the two first dates. */
static bool keep_first_date(merging *m, const db_trial *trial) {
    query q = query_start(m->target,
                          "UPDATE trials SET first_tried_at = ?3 "
                          "WHERE problem_id = ?1 AND config = ?2 AND first_tried_at > ?3",
                          m->err);
    bind_integer(&q, m->problem_id);
    bind_text(&q, trial->config);
    bind_real(&q, trial->first_tried_at);
    return query_run(&q);
}

static bool merge_trial(void *context, const db_trial *trial) {
    merging *m = context;
    return m->ok =
               check_object(m, trial->config) &&
               insert_trial(m->target, MERGE_TRIAL, m->problem_id, trial, &m->last_judge, m->err) &&
               (sqlite3_changes(m->target->sql) > 0 || keep_first_date(m, trial));
}

static bool merge_problem(void *context, const db_problem *found) {
    merging *m = context;
    db_problem problem = *found;
    m->ok = check_object(m, problem.size) && check_object(m, problem.constants) &&
            insert_device(m->target, MERGE_DEVICE, &problem.device, m->err) &&
            insert_problem(m->target, MERGE_PROBLEM, &problem, m->err) &&
            insert_problem(m->target, MERGE_LIMITS, &problem, m->err);
    m->problem_id = problem.id;
    return m->ok =
               m->ok && each_trial_by_config(m->source, found->id, merge_trial, m, m->err) && m->ok;
}

static bool merge_file(db *handle, const char *path, kerf_error *err) {
    merging m = {.target = handle, .ok = true, .err = err};
    bool ok = db_open(path, DB_READ, &m.source, err) && db_begin_read(m.source, err) &&
              db_each_space(m.source, NULL, merge_space, &m, err) && m.ok &&
              db_each_problem(m.source, NULL, merge_problem, &m, err) && m.ok;
    db_close(m.source);
    return ok;
}

static bool refresh_all_winners(db *handle, kerf_error *err) {
    query q = query_start(handle, "SELECT id FROM problems", err);
    bool ok = true;
    while (ok && query_row(&q))
        ok = refresh_winners(handle, column_integer(&q, 0), err);
    return query_end(&q) && ok;
}

/* Trials arrive in the order of their keys, which is random for the ranking. Sorting it once at the
 * end keeps the time linear when it outgrows the cache. */
bool db_merge(db *handle, char *const *paths, size_t count, kerf_error *err) {
    bool ok = execute(handle, "DROP INDEX ranking", err);
    for (size_t i = 0; ok && i < count; i++)
        ok = file_same(paths[i], handle->absolute_path) || merge_file(handle, paths[i], err);
    return ok && execute(handle, CREATE_RANKING, err) && refresh_all_winners(handle, err);
}

bool db_total_trials(db *handle, int64_t *out, kerf_error *err) {
    query q = query_start(handle, "SELECT count(*) FROM trials", err);
    return query_integer(&q, out);
}
