/* The source goes through the readers, so that no damaged row gets in. */
#include "db/maintain.h"
#include "db/versions.h"
#include "db/vetoes.h"

#define KEEP_GREATER(column)                                                                       \
    column " = coalesce(max(" column ", excluded." column "), " column ", excluded." column ")"

static const char MERGE_DEVICE[] = INSERT_DEVICE
    "UPDATE SET (" DEVICE_COLUMNS ") = (?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15) "
    "WHERE (?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15) > (" DEVICE_COLUMNS ")";

/* Total orders on rows; the greater row is kept. `t` is a table's name and a dot. */
#define PROBLEM_ORDER(t)                                                                           \
    "(" t "default_config IS NOT NULL, " t "stored_at, ifnull(" t "default_config, ''), "          \
    "ifnull(" t "work_bytes, 0), ifnull(" t "work_flop, 0))"

#define ON_PRESENT_BASIS(t)                                                                        \
    "(SELECT " BASIS_HOLDS("j") " FROM problems p JOIN spaces s ON s.id = p.space_id "             \
                                "LEFT JOIN judges j ON j.id = " t "judge_id WHERE p.id = ?1)"

/* A wrong result or a crash outweighs a pass until its veto is lifted. A pass outweighs the other
 * failures, which may be those of a compiler or a time-out. */
#define WEIGHT_OF_VERDICT(t)                                                                       \
    "CASE WHEN " t "status = 'ok' THEN 2 WHEN " t "status NOT IN ('wrong', 'crashed') THEN 1 "     \
    "WHEN (SELECT min(v.changes % 2) FROM problems p JOIN vetoes v "                               \
    "USING(space_id, device_id, constants, size) WHERE p.id = ?1 AND v.config = ?2 AND "           \
    "v.judge_id = " t "judge_id) THEN 0 ELSE 3 END"

/* The verdict and its evidence come first, so a date only chooses between two timings of one
 * verdict. Two rows of one date are copies of a measurement, and the greater is the one that has
 * been through more since, such as the end of its finals. The rest only breaks ties. */
#define TRIAL_ORDER(t)                                                                             \
    "(NOT " t "transient, " ON_PRESENT_BASIS(t) ", " WEIGHT_OF_VERDICT(                            \
        t) ", " t "status, "                                                                       \
           "-ifnull(" t "carried, 0), ifnull(" t "confirmed, 0), " t "reach <> 'untested', " t     \
           "reach, " t "measured_at, " t "rank_ms IS NULL, ifnull(" t "doubted, 0), " t            \
           "samples, " t "judge_id, "                                                              \
           "ifnull(" t "verified_range, ''), ifnull(" t "passed_sizes, ''), ifnull(" t             \
           "rank_ms, ''), "                                                                        \
           "ifnull(" t "time_ms, ''), ifnull(" t "spread_ms, ''), ifnull(" t "compile_ms, ''), "   \
           "ifnull(" t "registers, ''), ifnull(" t "shared_bytes, ''), ifnull(" t                  \
           "spill_bytes, ''), "                                                                    \
           "ifnull(" t "message, ''), ifnull(" t "tied, 0), ifnull(" t "unchecked, ''))"

// clang-format off
static const char MERGE_PROBLEM[] = INSERT_PROBLEM
    "UPDATE SET (stored_at, default_config, work_bytes, work_flop) = (excluded.stored_at, "
    "excluded.default_config, excluded.work_bytes, excluded.work_flop) "
    "WHERE " PROBLEM_ORDER("excluded.") " > " PROBLEM_ORDER("");

static const char MERGE_LIMITS[] = INSERT_PROBLEM
    "UPDATE SET " KEEP_GREATER("limit_gb_per_s") ", " KEEP_GREATER("limit_gflops") ", "
    KEEP_GREATER("spellings");

static const char MERGE_TRIAL[] = INSERT_TRIAL REPLACE_TRIAL
    " WHERE " TRIAL_ORDER("excluded.") " > " TRIAL_ORDER("trials.");
// clang-format on

typedef struct merging {
    db *target, *source;
    trial_owner owner;
    int64_t judge_id;
    bool ok;
    kerf_error *err;
} merging;

static bool check_object(const merging *m, const char *json) {
    cJSON *object = db_parse_object(m->source, json, m->err);
    cJSON_Delete(object);
    return object != NULL;
}

/* Whichever row is kept, it gets the earlier of the two first dates. */
static bool keep_first_date(merging *m, const db_trial *trial) {
    query q = query_start(m->target,
                          "UPDATE trials SET first_tried_at = ?3 "
                          "WHERE problem_id = ?1 AND config = ?2 AND first_tried_at > ?3",
                          m->err);
    bind_integer(&q, m->owner.problem_id);
    bind_text(&q, trial->config);
    bind_real(&q, trial->first_tried_at);
    return query_run(&q);
}

static bool merge_trial(void *context, const db_trial *trial) {
    merging *m = context;
    db *target = m->target;
    m->ok = check_object(m, trial->config) &&
            insert_judge(target, &trial->judge, &m->judge_id, m->err) &&
            vetoes_see_merged_trial(target, &m->owner, trial, m->judge_id, m->err) &&
            insert_trial(target, MERGE_TRIAL, m->owner.problem_id, trial, m->judge_id, m->err) &&
            (sqlite3_changes(target->sql) > 0 || keep_first_date(m, trial));
    return m->ok;
}

static bool merge_problem(void *context, const db_problem *found) {
    merging *m = context;
    db_problem problem = *found;
    m->ok = check_object(m, problem.size) && check_object(m, problem.constants) &&
            insert_device(m->target, MERGE_DEVICE, &problem.device, m->err) &&
            insert_problem(m->target, MERGE_PROBLEM, &problem, m->err) &&
            insert_problem(m->target, MERGE_LIMITS, &problem, m->err) &&
            trial_owner_read(m->target, problem.id, &m->owner, m->err) &&
            db_each_trial_unranked(m->source, found->id, merge_trial, m, m->err) && m->ok;
    trial_owner_free(&m->owner);
    return m->ok;
}

static bool merge_trials(db *target, db *source, kerf_error *err) {
    merging m = {.target = target, .source = source, .ok = true, .err = err};
    return db_each_problem(source, NULL, merge_problem, &m, err) && m.ok;
}

typedef bool merge_stage(db *target, db *source, kerf_error *err);

static bool run_stage(db *target, const char *path, merge_stage *stage, kerf_error *err) {
    if (file_same(path, target->absolute_path))
        return true;
    db *source;
    /* A file in use may have gained a version since the last stage. */
    bool ok = db_open(path, DB_READ, &source, err) && db_begin_read(source, err) &&
              merge_versions(target, source, err) && stage(target, source, err);
    db_close(source);
    return ok;
}

/* Which trial is kept depends on the versions and the vetoes, so all of those go in first.
 *
 * Trials arrive in the order of their keys, which is random for the ranking. Sorting it once at the
 * end keeps the time linear when it outgrows the cache. */
bool db_merge(db *handle, const char *const *paths, size_t count, kerf_error *err) {
    merge_stage *const stages[] = {merge_blobs, merge_vetoes, merge_trials};
    bool ok = execute(handle, "DROP INDEX ranking", err);
    for (size_t stage = 0; stage < COUNT_OF(stages); stage++)
        for (size_t i = 0; ok && i < count; i++)
            ok = run_stage(handle, paths[i], stages[stage], err);
    return ok && execute(handle, CREATE_RANKING, err) && refresh_all_winners(handle, err);
}

bool db_total_trials(db *handle, int64_t *out, kerf_error *err) {
    query q = query_start(handle, "SELECT count(*) FROM trials", err);
    return query_integer(&q, out);
}
