/* How rows map to columns: what reading, writing and merging share. For the files of db/ alone. */
#pragma once

#include "db/query.h"

#include <math.h>

static inline bool is_time(double time_ms) {
    return isfinite(time_ms) && time_ms >= 0;
}

/* The order of ok trials, as the index `ranking` holds it. */
#define RANK_ORDER "rank_ms IS NULL, ifnull(rank_ms, time_ms), config"
#define CREATE_RANKING                                                                             \
    "CREATE INDEX ranking ON trials(problem_id, " RANK_ORDER ") WHERE status = 'ok';"

/* Each list is in the order in which its bind_ and column_ functions go. */
#define DEVICE_COLUMNS                                                                             \
    "compute_units, is_cpu, has_f64, warp_size, max_threads, max_block_x, max_block_y, "           \
    "max_block_z, max_grid_x, max_grid_y, max_grid_z, max_shared"
#define TRIAL_COLUMNS                                                                              \
    "status, transient, message, time_ms, spread_ms, samples, rank_ms, reach, compile_ms, "        \
    "registers, shared_bytes, spill_bytes, measured_at"
#define JUDGE_COLUMNS                                                                              \
    "reference, tolerance, inputs, scalars, driver, compiler, compile_timeout_s, run_timeout_s"

/* Each is completed by what to do when the key is taken: "UPDATE SET ...". */
#define INSERT_SPACE                                                                               \
    "INSERT INTO spaces(name, backend, fingerprint, bundle, stored_at) VALUES(?, ?, ?, ?, ?) "     \
    "ON CONFLICT(name, backend, fingerprint) DO "
#define INSERT_DEVICE                                                                              \
    "INSERT INTO devices(backend, name, arch, " DEVICE_COLUMNS ") "                                \
    "VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) "                                         \
    "ON CONFLICT(backend, name, arch, compute_units) DO "
#define INSERT_PROBLEM                                                                               \
    "INSERT INTO problems(space_id, device_id, objective, constants, size, origin, stored_at, "      \
    "default_config, work_bytes, work_flop, limit_gb_per_s, limit_gflops) VALUES(?, ?, ?, ?, ?, ?, " \
    "?, nullif(?, ''), nullif(?, 0), nullif(?, 0), nullif(?, 0), nullif(?, 0)) "                     \
    "ON CONFLICT(space_id, device_id, objective, constants, size, origin) DO "
#define INSERT_TRIAL                                                                               \
    "INSERT INTO trials(problem_id, config, first_tried_at, judge_id, " TRIAL_COLUMNS ") "         \
    "VALUES(?, ?, ?, ?, ?, ?, nullif(?, ''), ?, ?, ?, ?, ?, ?, nullif(?, -1), nullif(?, -1), "     \
    "nullif(?, -1), ?) ON CONFLICT(problem_id, config) DO "

#define REPLACE_TRIAL                                                                              \
    "UPDATE SET first_tried_at = min(first_tried_at, ?3), (judge_id, " TRIAL_COLUMNS ") = "        \
    "(?4, ?5, ?6, excluded.message, ?8, ?9, ?10, ?11, ?12, ?13, excluded.registers, "              \
    "excluded.shared_bytes, excluded.spill_bytes, ?17)"

/* All need a write transaction. Each `sql` starts with the INSERT_ of that table. */
bool insert_space(db *handle, const char *sql, const db_space *space, kerf_error *err);
bool insert_device(db *handle, const char *sql, const device_model *device, kerf_error *err);
/* Sets its id. Its space and its device must be stored. */
bool insert_problem(db *handle, const char *sql, db_problem *problem, kerf_error *err);
/* `last_judge` spares storing one judge again and again; it starts at 0. */
bool insert_trial(db *handle, const char *sql, int64_t problem_id, const db_trial *trial,
                  int64_t *last_judge, kerf_error *err);
/* Binds the space's name and back end, as the first two parameters. */
query start_on_versions(db *handle, const char *sql, const db_space *space, kerf_error *err);
bool refresh_staleness(db *handle, const db_space *space, kerf_error *err);
bool refresh_winners(db *handle, int64_t problem_id, kerf_error *err);

/* As db_each_trial(), in the table's own order, which is faster. */
bool each_trial_by_config(db *handle, int64_t problem_id, db_trial_visitor *visit, void *context,
                          kerf_error *err);
