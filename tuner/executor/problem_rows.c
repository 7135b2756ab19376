#include "tuner/executor/problem_rows.h"

#include "tuner/space/config.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_RANKED = 128, MOST_RANKED_FOR_PINS = 64 };

bool lazy_db_open(lazy_db *database, db_mode mode, kerf_error *err) {
    if (database->handle && (database->is_writable || mode == DB_READ))
        return true;
    db *opened = NULL;
    if (!db_open(database->path, mode, &opened, err))
        return mode == DB_READ && err->code == KERF_NOT_FOUND;
    db_close(database->handle);
    db_set_cancel(opened, database->cancel.is_due, database->cancel.context);
    database->handle = opened;
    database->is_writable = mode == DB_WRITE;
    return true;
}

static const char *config_json(const space *s, const value_index *config, arena *memory) {
    text json = {0};
    config_write_json(s, config, &json);
    return text_finish(&json, memory);
}

bool problem_key(const problem *p, arena *memory, db_problem *out, kerf_error *err) {
    text size = {0}, constants = {0};
    problem_write_size(p, &size);
    problem_write_constants(p, &constants);
    *out = (db_problem){.space = p->space->name,
                        .fingerprint = p->space->fingerprint.string,
                        .device = p->device,
                        .objective = p->space->objective,
                        .constants = text_finish(&constants, memory),
                        .size = text_finish(&size, memory),
                        .origin = ""};
    return (out->constants && out->size) || fail_memory(err);
}

typedef struct loader {
    problem_rows *rows;
    bool failed; /* for want of memory */
} loader;

static const char *keep(loader *l, const char *string) {
    const char *kept = *string ? arena_string(&l->rows->memory, string) : "";
    l->failed |= !kept;
    return kept;
}

static bool load_trial(void *context, const db_trial *row) {
    loader *l = context;
    problem_rows *rows = l->rows;
    const space *s = rows->problem->space;
    value_index *config = arena_array(&rows->memory, s->parameter_count, sizeof *config);
    stored_trial *trials = arena_grow(&rows->memory, rows->trials, rows->count, sizeof *trials);
    kerf_error ignored;
    bool whole;
    l->failed = !config || !trials || !config_read_json(s, row->config, config, &whole, &ignored);
    if (l->failed)
        return false;
    rows->trials = trials;
    rows->lost_a_finalist |= !whole && !isnan(row->rank_ms);
    if (!whole)
        return true;
    stored_trial *own = &trials[rows->count];
    *own = (stored_trial){.row = *row,
                          .config = config,
                          .in_doubt = judge_doubts(row, &rows->judge),
                          .judged_otherwise = row->other_basis ||
                                              row->carried == DB_CARRIED_ELSEWHERE ||
                                              !judge_same(&row->judge, &rows->judge)};
    own->row.config = NULL;
    own->row.judge = (db_judge){0};
    own->row.message = keep(l, rows->count++ == 0 ? row->message : "");
    own->row.verified_range = keep(l, row->verified_range);
    own->row.passed_sizes = keep(l, row->passed_sizes);
    own->row.unchecked = keep(l, row->unchecked);
    return !l->failed;
}

static bool find_own_row(void *context, const db_problem *stored) {
    db_problem *key = context;
    if (model_same(&stored->device, &key->device) && stored->objective == key->objective &&
        !*stored->origin && strcmp(stored->fingerprint, key->fingerprint) == 0 &&
        strcmp(stored->constants, key->constants) == 0 && strcmp(stored->size, key->size) == 0)
        key->id = stored->id;
    return key->id == 0;
}

bool rows_open(problem_rows *rows, lazy_db *database, const problem *p,
               const value_index *default_config, db_judge judge, bool to_tune, kerf_error *err) {
    const space *s = p->space;
    *rows = (problem_rows){.database = database, .problem = p, .judge = judge};
    db_problem *row = &rows->row;
    if (!problem_key(p, &rows->memory, row, err))
        return false;
    row->work_bytes = problem_work(p, s->work_bytes);
    row->work_flop = problem_work(p, s->work_flop);
    if (!(row->default_config = config_json(s, default_config, &rows->memory)))
        return fail_memory(err);
    if (!lazy_db_open(database, to_tune ? DB_WRITE : DB_READ, err))
        return false;
    db *handle = database->handle;
    if (to_tune && !(space_store(handle, s, space_provenance_of(s), &rows->version, err) &&
                     db_put_problem(handle, row, err)))
        return false;
    if (!to_tune && handle && !db_each_problem(handle, s->name, find_own_row, row, err))
        return false;
    loader l = {rows, false};
    return !row->id ||
           (db_each_trial(handle, row->id, load_trial, &l, err) && (!l.failed || fail_memory(err)));
}

void rows_close(problem_rows *rows) {
    stored_space_free(&rows->version);
    arena_free(&rows->memory);
    arena_free(&rows->batch_memory);
    *rows = (problem_rows){0};
}

bool rows_queue(problem_rows *rows, const trial_update *update, kerf_error *err) {
    arena *memory = &rows->batch_memory;
    db_trial *batch = arena_grow(memory, rows->batch, rows->batch_count, sizeof *batch);
    if (!batch)
        return fail_memory(err);
    rows->batch = batch;
    db_trial row = update->row;
    row.judge = rows->judge;
    row.config = config_json(rows->problem->space, update->config, memory);
    const char **strings[] = {&row.message, &row.verified_range, &row.passed_sizes, &row.unchecked};
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        if (!(*strings[i] = **strings[i] ? arena_string(memory, *strings[i]) : ""))
            return fail_memory(err);
    if (row.config)
        batch[rows->batch_count++] = row;
    return row.config || fail_memory(err);
}

bool rows_commit(problem_rows *rows, bool new_finals, kerf_error *err) {
    bool ok =
        rows->batch_count == 0 || (lazy_db_open(rows->database, DB_WRITE, err) &&
                                   db_put_trials(rows->database->handle, rows->row.id, rows->batch,
                                                 rows->batch_count, new_finals, err));
    arena_free(&rows->batch_memory);
    rows->batch = NULL;
    rows->batch_count = 0;
    return ok;
}

/* A veto needs its version stored, but a check must not change what the name stands for. */
static bool keep_version(problem_rows *rows, kerf_error *err) {
    if (rows->row.id)
        return true;
    stored_space_free(&rows->version);
    return space_store(rows->database->handle, rows->problem->space, SPACE_BY_NAME, &rows->version,
                       err);
}

bool rows_put_veto(problem_rows *rows, const value_index *config, const test_case *on,
                   run_checker checker, const measurement *failure, kerf_error *err) {
    arena memory = {0};
    db_problem key;
    bool ok = problem_key(&on->problem, &memory, &key, err);
    db_veto veto = {.config = config_json(on->problem.space, config, &memory),
                    .size = key.size,
                    .status = failure->status,
                    .message = failure->message,
                    .judge = rows->judge,
                    .seed = on->seed,
                    .signed_inputs = on->signed_inputs,
                    .checker = CHECKER_NAMES[checker]};
    veto.judge.scalars = judge_describe_scalars(&memory, &on->problem);
    ok = ok && ((veto.config && veto.judge.scalars) || fail_memory(err)) &&
         rows_commit(rows, false, err) && lazy_db_open(rows->database, DB_WRITE, err) &&
         keep_version(rows, err) && db_put_veto(rows->database->handle, &key, &veto, err);
    arena_free(&memory);
    return ok;
}

typedef struct ranker {
    problem problem;
    ranked_configs *out;
    size_t pinned;
    bool failed; /* for want of memory */
} ranker;

static bool rank_trial(void *context, const db_trial *row) {
    ranker *r = context;
    value_index *config = r->out->items[r->out->count];
    kerf_error ignored;
    bool whole;
    if (!row->servable)
        return false;
    r->failed = !config_read_json(r->problem.space, row->config, config, &whole, &ignored);
    if (r->failed || !whole || problem_broken_constraint(&r->problem, config, &ignored))
        return !r->failed;
    bool meets_pins = problem_meets_pins(&r->problem, config);
    r->pinned += meets_pins;
    r->out->count += meets_pins || r->out->count < MOST_RANKED;
    return r->out->count < MOST_RANKED || r->pinned < MOST_RANKED_FOR_PINS;
}

bool rows_rank(problem_rows *rows, ranked_configs *out, kerf_error *err) {
    ranker r = {.problem = *rows->problem, .out = out};
    *out = (ranked_configs){calloc(MOST_RANKED + MOST_RANKED_FOR_PINS + 1, sizeof *out->items), 0};
    if (!out->items)
        return fail_memory(err);
    return db_each_trial(rows->database->handle, rows->row.id, rank_trial, &r, err) &&
           (!r.failed || fail_memory(err));
}
