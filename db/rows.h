/* How rows map to columns: what reading, writing and merging share. For the files of db/ alone. */
#pragma once

#include "db/query.h"

#include <math.h>

static inline bool is_time(double time_ms) {
    return isfinite(time_ms) && time_ms >= 0;
}

static inline const char *or_empty(const char *string) {
    return string ? string : "";
}

/* db_basis_holds() for the judge `j`, which may be missing, and the space `s`. */
#define BASIS_HOLDS(j)                                                                             \
    "(ifnull(s.basis, '') IN ('', ifnull(" j ".basis, '')) OR (ifnull(" j ".basis, '') = '' AND "  \
    "ifnull(" j ".tolerance, '') IN ('', s.tolerances)))"

/* A veto's `changes` counts how often it was lifted or put back, so a merge keeps the greater. */
#define VETO_KEY                                                                                   \
    "space_id, config, device_id, constants, size, judge_id, seed, signed_inputs, checker"
#define NOT_LIFTED "v.changes % 2 = 0"
/* Whether a veto `v` that meets the condition stands against the trial `t` of the problem `p`. */
#define HAS_VETO(condition)                                                                        \
    "EXISTS(SELECT 1 FROM vetoes v LEFT JOIN judges vj ON vj.id = v.judge_id WHERE "               \
    "v.space_id = p.space_id AND v.config = t.config AND v.device_id = p.device_id AND "           \
    "v.constants = p.constants AND " NOT_LIFTED " AND " BASIS_HOLDS("vj") " AND " condition ")"
#define VETOED_AT_OWN_SIZE HAS_VETO("(v.size = p.size OR v.also_passed)")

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
    "registers, shared_bytes, spill_bytes, measured_at, doubted, confirmed, tied, "                \
    "verified_range, passed_sizes, unchecked, carried"
#define JUDGE_COLUMNS                                                                              \
    "reference, tolerance, inputs, scalars, driver, compiler, compile_timeout_s, run_timeout_s"
#define DEVICE "d.backend, d.name, arch, " DEVICE_COLUMNS

/* Each is completed by what to do when the key is taken: "UPDATE SET ...". */
#define INSERT_DEVICE                                                                              \
    "INSERT INTO devices(backend, name, arch, " DEVICE_COLUMNS ") "                                \
    "VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) "                                         \
    "ON CONFLICT(backend, name, arch, compute_units) DO "
#define INSERT_PROBLEM                                                                             \
    "INSERT INTO problems(space_id, device_id, objective, constants, size, origin, stored_at, "    \
    "default_config, work_bytes, work_flop, limit_gb_per_s, limit_gflops, spellings) "             \
    "VALUES(?, ?, ?, ?, ?, ?, "                                                                    \
    "?, nullif(?, ''), nullif(?, 0), nullif(?, 0), nullif(?, 0), nullif(?, 0), nullif(?, '')) "    \
    "ON CONFLICT(space_id, device_id, objective, constants, size, origin) DO "
#define INSERT_TRIAL                                                                               \
    "INSERT INTO trials(problem_id, config, first_tried_at, judge_id, " TRIAL_COLUMNS ") "         \
    "VALUES(?, ?, ?, ?, ?, ?, nullif(?, ''), ?, ?, ?, ?, ?, ?, nullif(?, -1), nullif(?, -1), "     \
    "nullif(?, -1), ?, ?, ?, ?, nullif(?, ''), nullif(?, ''), nullif(?, ''), nullif(?, 0)) "       \
    "ON CONFLICT(problem_id, config) DO "

#define REPLACE_TRIAL                                                                              \
    "UPDATE SET first_tried_at = min(first_tried_at, ?3), (judge_id, " TRIAL_COLUMNS ") = "        \
    "(?4, ?5, ?6, excluded.message, ?8, ?9, ?10, ?11, ?12, ?13, excluded.registers, "              \
    "excluded.shared_bytes, excluded.spill_bytes, ?17, ?18, ?19, ?20, "                            \
    "excluded.verified_range, excluded.passed_sizes, excluded.unchecked, excluded.carried)"

/* The name, the architecture and the compute units. */
void bind_model(query *q, const device_model *device);
/* Of an ok trial. */
double column_time(query *q);
db_carry column_carry(query *q);
void column_device(query *q, device_model *out);
/* JUDGE_COLUMNS, then the judge's basis. */
void column_judge(query *q, db_judge *out);

/* ---- The rest need a write transaction. Each `sql` starts with the INSERT_ of that table. ---- */

#define THE_SPACE "(SELECT id FROM spaces WHERE name = ?1 AND backend = ?2 AND fingerprint = ?3)"
/* Binds the space's name, back end and fingerprint, as the first three parameters. */
void bind_version(query *q, const db_space *space);

typedef struct owner_ids {
    int64_t space_id, device_id;
} owner_ids;

/* The problem's space and device, which must be stored. */
bool find_owners(db *handle, const db_problem *problem, owner_ids *out, kerf_error *err);
bool insert_device(db *handle, const char *sql, const device_model *device, kerf_error *err);
/* Sets its id. Its space and its device must be stored. */
bool insert_problem(db *handle, const char *sql, db_problem *problem, kerf_error *err);
/* *id, if it is this judge's already, spares storing it again; it starts at 0. */
bool insert_judge(db *handle, const db_judge *judge, int64_t *id, kerf_error *err);
bool insert_trial(db *handle, const char *sql, int64_t problem_id, const db_trial *trial,
                  int64_t judge_id, kerf_error *err);

/* winners.c: the table `winners` follows from the others. */
bool refresh_winners(db *handle, int64_t problem_id, kerf_error *err);
bool refresh_winners_of_space(db *handle, const db_space *space, kerf_error *err);
/* Of the problems that share the owners and have an ok trial of `config`. */
bool refresh_winners_with(db *handle, owner_ids owners, const char *config, kerf_error *err);
bool refresh_all_winners(db *handle, kerf_error *err);
