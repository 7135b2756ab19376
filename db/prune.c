#include "db/maintain.h"
#include "db/rows.h"

#define THE_SPACE "(SELECT id FROM spaces WHERE name = ? AND backend = ? AND fingerprint = ?)"
#define ITS_PROBLEMS "(SELECT id FROM problems WHERE space_id = " THE_SPACE ")"

bool db_count_space(db *handle, const db_space *space, int64_t *problems, int64_t *trials,
                    kerf_error *err) {
    query q = query_start_reading(handle,
                                  "SELECT count(*), sum((SELECT count(*) FROM trials WHERE "
                                  "problem_id = p.id)) FROM problems p WHERE space_id = " THE_SPACE,
                                  err);
    bind_text(&q, space->name);
    bind_text(&q, BACKEND_NAMES[space->backend]);
    bind_text(&q, space->fingerprint);
    bool found = query_row(&q);
    *problems = found ? column_integer(&q, 0) : 0;
    *trials = found ? column_integer(&q, 0) : 0;
    return query_end(&q);
}

bool db_remove_space(db *handle, const db_space *space, kerf_error *err) {
    static const char *const deletions[] = {
        ("DELETE FROM trials WHERE problem_id IN " ITS_PROBLEMS),
        ("DELETE FROM winners WHERE problem_id IN " ITS_PROBLEMS),
        ("DELETE FROM problems WHERE space_id = " THE_SPACE),
        ("DELETE FROM spaces WHERE id = " THE_SPACE)};
    for (size_t i = 0; i < COUNT_OF(deletions); i++) {
        query q = start_on_versions(handle, deletions[i], space, err);
        bind_text(&q, space->fingerprint);
        if (!query_run(&q))
            return false;
    }
    return refresh_staleness(handle, space, err);
}

/* The commit reaches only the bulk transaction's copy. */
bool db_compact(db *handle, kerf_error *err) {
    return execute(handle,
                   "DELETE FROM judges WHERE id NOT IN (SELECT judge_id FROM trials);"
                   "DELETE FROM devices WHERE id NOT IN (SELECT device_id FROM problems);"
                   "COMMIT; VACUUM; BEGIN",
                   err);
}
