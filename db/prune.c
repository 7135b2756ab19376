#include "db/maintain.h"
#include "db/rows.h"

#define ITS_PROBLEMS "(SELECT id FROM problems WHERE space_id = " THE_SPACE ")"

bool db_count_space(db *handle, const db_space *space, int64_t *problems, int64_t *trials,
                    kerf_error *err) {
    query q = query_start_reading(handle,
                                  "SELECT count(*), sum((SELECT count(*) FROM trials WHERE "
                                  "problem_id = p.id)) FROM problems p WHERE space_id = " THE_SPACE,
                                  err);
    bind_version(&q, space);
    bool found = query_row(&q);
    *problems = found ? column_integer(&q, 0) : 0;
    *trials = found ? column_integer(&q, 0) : 0;
    return query_end(&q);
}

/* Pruning by a space file may remove the current version. The name then passes to another, until
 * the one that is kept has it. */
#define PASS_NAME_ON                                                                                        \
    "UPDATE spaces SET stale = 0 WHERE id = (SELECT max(id) FROM spaces WHERE name = ?1 AND "               \
    "backend = ?2 AND fingerprint NOT IN ('', ?3)) AND (SELECT NOT stale FROM spaces WHERE id = " THE_SPACE \
    ")"

bool db_remove_space(db *handle, const db_space *space, kerf_error *err) {
    static const char *const steps[] = {(PASS_NAME_ON),
                                        ("DELETE FROM trials WHERE problem_id IN " ITS_PROBLEMS),
                                        ("DELETE FROM winners WHERE problem_id IN " ITS_PROBLEMS),
                                        ("DELETE FROM problems WHERE space_id = " THE_SPACE),
                                        ("DELETE FROM vetoes WHERE space_id = " THE_SPACE),
                                        ("DELETE FROM blobs WHERE space_id = " THE_SPACE),
                                        ("DELETE FROM spaces WHERE id = " THE_SPACE)};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        query q = query_start(handle, steps[i], err);
        bind_version(&q, space);
        if (!query_run(&q))
            return false;
    }
    return true;
}

/* The commit reaches only the bulk transaction's copy. */
bool db_compact(db *handle, kerf_error *err) {
    return execute(handle,
                   "DELETE FROM judges WHERE id NOT IN (SELECT judge_id FROM trials "
                   "UNION SELECT judge_id FROM vetoes);"
                   "DELETE FROM devices WHERE id NOT IN (SELECT device_id FROM problems "
                   "UNION SELECT device_id FROM vetoes);"
                   "COMMIT; VACUUM; BEGIN",
                   err);
}
