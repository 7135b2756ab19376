/* The table `winners`, which follows from the trials, the vetoes and the space's basis. */
#include "db/rows.h"

#define BEST_TRIAL(index, condition)                                                                  \
    " FROM problems p CROSS JOIN spaces s ON s.id = p.space_id CROSS JOIN trials t INDEXED BY " index \
    " ON problem_id = ?1 LEFT JOIN judges j ON j.id = t.judge_id WHERE p.id = ?1 AND "                \
    "status = 'ok' AND " BASIS_HOLDS("j") " AND " condition " ORDER BY " RANK_ORDER " LIMIT 1"

// clang-format off
static const char INSERT_WINNER[] =
    "INSERT INTO winners SELECT ?1, * FROM "
    "(SELECT config, time_ms, reach" BEST_TRIAL("ranking", "NOT " VETOED_AT_OWN_SIZE) ") LEFT JOIN "
    "(SELECT config, time_ms, verified_range"
    BEST_TRIAL("any_size", "reach = 'any-size' AND NOT " HAS_VETO("1")) ")";
// clang-format on

static bool run_on_problem(db *handle, const char *sql, int64_t problem_id, kerf_error *err) {
    query q = query_start(handle, sql, err);
    bind_integer(&q, problem_id);
    return query_run(&q);
}

bool refresh_winners(db *handle, int64_t problem_id, kerf_error *err) {
    return run_on_problem(handle, "DELETE FROM winners WHERE problem_id = ?", problem_id, err) &&
           run_on_problem(handle, INSERT_WINNER, problem_id, err);
}

/* Ends `problems`, whose rows are ids. */
static bool refresh_each(query *problems) {
    bool ok = true;
    while (ok && query_row(problems))
        ok = refresh_winners(problems->handle, column_integer(problems, 0), problems->err);
    return query_end(problems) && ok;
}

bool refresh_winners_of_space(db *handle, const db_space *space, kerf_error *err) {
    query q = query_start(handle, "SELECT id FROM problems WHERE space_id = " THE_SPACE, err);
    bind_version(&q, space);
    return refresh_each(&q);
}

bool refresh_winners_with(db *handle, owner_ids owners, const char *config, kerf_error *err) {
    query q = query_start(handle,
                          "SELECT id FROM problems CROSS JOIN trials ON problem_id = id "
                          "WHERE space_id = ? AND device_id = ? AND config = ? AND status = 'ok'",
                          err);
    bind_integer(&q, owners.space_id);
    bind_integer(&q, owners.device_id);
    bind_text(&q, config);
    return refresh_each(&q);
}

bool refresh_all_winners(db *handle, kerf_error *err) {
    query q = query_start(handle, "SELECT id FROM problems", err);
    return refresh_each(&q);
}
