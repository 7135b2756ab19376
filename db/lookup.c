#include "db/lookup.h"

#include "db/rows.h"

#define SELECT_TUNED                                                                               \
    "SELECT p.id, fingerprint, constants, size, origin <> '', problem_id NOT NULL, verified_range"
#define FROM_TUNED                                                                                 \
    " FROM spaces s CROSS JOIN devices d CROSS JOIN problems p LEFT JOIN winners ON problem_id = " \
    "p.id WHERE space_id = s.id AND device_id = d.id AND s.name = ?1 AND s.backend = ?2 AND "      \
    "d.backend = ?2 AND objective = ?3 AND ifnull(size = ?5, 1) AND "                              \
    "ifnull(constants = ?4 OR (constants = '{}' AND origin <> ''), 1)"

bool db_each_tuned(db *handle, const db_tuned_filter *filter, db_tuned_visitor *visit,
                   void *context, kerf_error *err) {
    static const char of_device[] =
        SELECT_TUNED FROM_TUNED " AND d.name = ?6 AND arch = ?7 AND compute_units = ?8";
    static const char of_any_device[] = SELECT_TUNED ", d.id, " DEVICE FROM_TUNED;
    query q = query_start_reading(handle, filter->device ? of_device : of_any_device, err);
    bind_text(&q, filter->space);
    bind_text(&q, BACKEND_NAMES[filter->backend]);
    bind_text(&q, OBJECTIVE_NAMES[filter->objective]);
    bind_text(&q, filter->constants);
    bind_text(&q, filter->size);
    if (filter->device)
        bind_model(&q, filter->device);
    device_model device = {0};
    int64_t device_id = 0;
    for (bool first = true, more = true; more && query_row(&q); first = false) {
        db_tuned row = {.id = column_integer(&q, 0)};
        row.device = filter->device ? filter->device : &device;
        row.fingerprint = column_text(&q);
        row.constants = column_text(&q);
        row.size = column_text(&q);
        row.imported = column_integer(&q, 0) != 0;
        row.has_winner = column_integer(&q, 0) != 0;
        row.verified_range = column_text(&q);
        if (!filter->device) {
            int64_t previous_id = device_id;
            device_id = column_integer(&q, 0);
            if (first || device_id != previous_id)
                column_device(&q, &device);
        }
        more = !q.failed && visit(context, &row);
    }
    return query_end(&q);
}

#define SELECT_PASSES                                                                              \
    "SELECT config, time_ms, rank_ms NOT NULL, reach, confirmed, tied, verified_range, "           \
    "passed_sizes, unchecked, carried, basis, tolerance, driver FROM trials LEFT JOIN judges "     \
    "ON id = judge_id WHERE problem_id = ?1 "

#define ANY_SIZE_CONFIGS                                                                           \
    "SELECT config FROM main.trials INDEXED BY any_size WHERE problem_id = ?1 AND reach = 'any-size'"
#define CONFIGS_WITH_PASSED_SIZES                                                                  \
    "SELECT config FROM trials INDEXED BY other_sizes WHERE problem_id = ?1 AND passed_sizes NOT NULL"
/* The plus keeps SQLite from walking the index of all ok trials for its order. */
#define AMONG(configs) "AND +status = 'ok' AND config IN (" configs ") ORDER BY " RANK_ORDER

static const char *sql_of_passes(const db *handle, db_passes which) {
    static const char all[] = SELECT_PASSES "AND status = 'ok' ORDER BY " RANK_ORDER;
    static const char far_reaching[] =
        SELECT_PASSES AMONG(ANY_SIZE_CONFIGS " UNION ALL " CONFIGS_WITH_PASSED_SIZES);
    static const char far_reaching_in_format_1[] = SELECT_PASSES AMONG(ANY_SIZE_CONFIGS);
    if (which == DB_ALL_PASSES)
        return all;
    return format_is_current(handle) ? far_reaching : far_reaching_in_format_1;
}

bool db_each_pass(db *handle, int64_t problem_id, db_passes which, db_pass_visitor *visit,
                  void *context, kerf_error *err) {
    if (!db_begin_read(handle, err))
        return false;
    query q = query_start_reading(handle, sql_of_passes(handle, which), err);
    bind_integer(&q, problem_id);
    for (bool more = true; more && query_row(&q);) {
        db_pass pass = {.config = column_text(&q)};
        pass.time_ms = column_time(&q);
        pass.is_finalist = column_integer(&q, 0) != 0;
        pass.any_size = column_choice(&q, DB_REACH_NAMES, DB_REACH_COUNT) == DB_REACH_ANY_SIZE;
        pass.confirmed = column_integer(&q, 0) != 0;
        pass.tied = column_integer(&q, 0) != 0;
        pass.verified_range = column_text(&q);
        pass.passed_sizes = column_text(&q);
        pass.unchecked = column_text(&q);
        pass.carried = column_carry(&q);
        pass.judge.basis = column_text(&q);
        pass.judge.tolerance = column_text(&q);
        pass.judge.driver = column_text(&q);
        more = !q.failed && visit(context, &pass);
    }
    bool ok = query_end(&q);
    db_end_read(handle);
    return ok;
}
