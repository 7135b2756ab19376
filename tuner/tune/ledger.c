#include "tuner/tune/ledger.h"

#include "base/clock.h"
#include "base/must.h"
#include "tuner/lookup/basis.h"
#include "tuner/space/config.h"
#include "tuner/tune/judge.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

entry *ledger_find(const ledger *l, const value_index *config) {
    return map_get(&l->by_config, config_hash(l->space, config));
}

static entry *add_entry(ledger *l, const value_index *config) {
    size_t bytes = l->space->parameter_count * sizeof *config;
    entry *e = must(arena_array(&l->memory, 1, sizeof *e + bytes));
    text json = {0};
    config_write_json(l->space, config, &json);
    e->json = must(text_finish(&json, &l->memory));
    memcpy(e->config, config, bytes);
    l->entries = must(arena_grow(&l->memory, l->entries, l->count, sizeof e));
    l->entries[l->count++] = e;
    must_succeed(map_put(&l->by_config, config_hash(l->space, config), e));
    return e;
}

static bool load_trial(void *context, const db_trial *trial) {
    ledger *l = context;
    value_index config[MAX_PARAMETERS];
    kerf_error ignored;
    bool whole;
    must_succeed(config_read_json(l->space, trial->config, config, &whole, &ignored));
    l->lost_a_finalist |= !whole && !isnan(trial->rank_ms);
    if (!whole || ledger_find(l, config))
        return true;
    entry *e = add_entry(l, config);
    e->trial = *trial;
    e->trial.config = e->trial.message = NULL;
    e->trial.verified_range = e->trial.passed_sizes = e->trial.unchecked = NULL;
    e->trial.judge = (db_judge){0};
    e->in_doubt = judge_doubts(trial, &l->judge);
    e->judged_otherwise = !judge_same(&trial->judge, &l->judge);
    if (trial->status != TRIAL_OK && !l->stored_failure)
        l->stored_failure = must(arena_string(&l->memory, trial->message));
    return true;
}

db_problem ledger_key(const problem *p, arena *memory) {
    text size = {0}, constants = {0};
    problem_write_size(p, &size);
    problem_write_constants(p, &constants);
    return (db_problem){.space = p->space->name,
                        .fingerprint = p->space->fingerprint.string,
                        .device = p->device,
                        .objective = p->space->objective,
                        .constants = must(text_finish(&constants, memory)),
                        .size = must(text_finish(&size, memory)),
                        .origin = ""};
}

static void describe_problem(ledger *l, const problem *p, const value_index *default_config) {
    text config = {0};
    config_write_json(p->space, default_config, &config);
    l->row = ledger_key(p, &l->memory);
    l->row.default_config = must(text_finish(&config, &l->memory));
    l->row.work_bytes = problem_work(p, p->space->work_bytes);
    l->row.work_flop = problem_work(p, p->space->work_flop);
}

bool ledger_open(ledger *l, db *database, const problem *p, const value_index *default_config,
                 db_judge judge, kerf_error *err) {
    const space *s = p->space;
    *l = (ledger){.space = s, .database = database, .judge = judge};
    describe_problem(l, p, default_config);
    l->judge.basis = must(arena_string(&l->memory, space_basis(s).string));
    bool ok = space_store(database, s, space_provenance_of(s), &l->version, err) &&
              db_put_problem(database, &l->row, err);
    return ok && db_each_trial(database, l->row.id, load_trial, l, err);
}

bool ledger_withdraw_space(ledger *l, kerf_error *err) {
    return space_withdraw(l->database, &l->version, err);
}

void ledger_close(ledger *l) {
    stored_space_free(&l->version);
    map_free(&l->by_config);
    arena_free(&l->memory);
    arena_free(&l->batch_memory);
}

entry *ledger_record(ledger *l, const value_index *config, const measurement *m,
                     double compile_ms) {
    entry *e = ledger_find(l, config);
    double now = clock_unix();
    db_trial before = e ? e->trial : (db_trial){.first_tried_at = now};
    bool ok = m->status == TRIAL_OK;
    e = e ? e : add_entry(l, config);
    e->trial = (db_trial){.status = m->status,
                          .transient = m->transient,
                          .time_ms = ok ? m->time_ms : NAN,
                          .spread_ms = ok ? m->spread_ms : NAN,
                          .samples = ok ? m->samples : 0,
                          .rank_ms = NAN,
                          .reach = ok && !e->judged_otherwise ? before.reach : DB_REACH_UNTESTED,
                          .compile_ms = compile_ms > 0 ? compile_ms : before.compile_ms,
                          .registers = m->usage.registers,
                          .shared_bytes = m->usage.shared_bytes,
                          .spill_bytes = m->usage.spill_bytes,
                          .first_tried_at = before.first_tried_at,
                          .measured_at = now};
    e->in_doubt = e->judged_otherwise = false;
    return e;
}

void ledger_queue(ledger *l, const entry *e, const char *cause) {
    l->batch = must(arena_grow(&l->batch_memory, l->batch, l->batch_count, sizeof *l->batch));
    db_trial *row = &l->batch[l->batch_count++];
    *row = e->trial;
    row->config = e->json;
    row->message = must(arena_string(&l->batch_memory, cause));
    row->judge = l->judge;
}

bool ledger_commit(ledger *l, bool new_finals, kerf_error *err) {
    if (l->batch_count &&
        !db_put_trials(l->database, l->row.id, l->batch, l->batch_count, new_finals, err))
        return false;
    arena_free(&l->batch_memory);
    l->batch = NULL;
    l->batch_count = 0;
    return true;
}

/* Ties go as in the database, or lookups would serve another winner than the one checked here. */
static int compare_ranks(const void *a, const void *b) {
    const entry *one = *(entry *const *)a, *other = *(entry *const *)b;
    const db_trial *x = &one->trial, *y = &other->trial;
    bool x_final = !isnan(x->rank_ms), y_final = !isnan(y->rank_ms);
    double first = x_final ? x->rank_ms : x->time_ms, second = y_final ? y->rank_ms : y->time_ms;
    if (x_final != y_final)
        return y_final - x_final;
    return first == second ? strcmp(one->json, other->json) : first > second ? 1 : -1;
}

entry **ledger_ranking(const ledger *l, size_t *count) {
    entry **ranking = must(calloc(l->count + 1, sizeof *ranking));
    *count = 0;
    for (size_t i = 0; i < l->count; i++)
        if (l->entries[i]->trial.status == TRIAL_OK)
            ranking[(*count)++] = l->entries[i];
    qsort(ranking, *count, sizeof *ranking, compare_ranks);
    return ranking;
}
