/* Verifies the winner at a small, odd size. At a large size the tolerance can hide a dropped tail,
 * and only a configuration that passes here is served for sizes other than its own. */
#include "tuner/tune/judge.h"
#include "tuner/tune/task.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_CHECKS = 64 };

/* Just past a power of two, so that there are whole tiles and a short tail. */
static int64_t ragged_length(size_t size_count, size_t index) {
    static const int64_t plane[] = {263, 67}, more[] = {37, 19, 11, 7, 5, 3, 3, 3};
    return size_count == 1 ? 1031 : size_count == 2 ? plane[index] : more[index];
}

static bool can_run(problem *p, const value_index *config, value_index *default_config) {
    kerf_error ignored;
    return problem_finish(p, &ignored) && recipe_is_possible(p, config, &ignored) &&
           recipe_default(p, default_config, &ignored);
}

/* Each size in turn becomes odd, or an odd multiple of the least power of two that the constraints
 * allow. False if none can change. */
static bool find_ragged(const problem *tuned, const value_index *config, problem *out,
                        value_index *default_config) {
    bool changed = false;
    *out = *tuned;
    memset(out->pins, 0xFF, sizeof out->pins);
    for (size_t i = 0; i < tuned->space->sizes.count; i++) {
        int64_t own = problem_size(tuned, i), odd = ragged_length(tuned->space->sizes.count, i);
        odd = odd < own ? odd : own > 2 ? (own - 2) | 1 : own;
        const int64_t factors[] = {odd, 3};
        bool found = false;
        for (int shift = 0; shift < 24 && !found; shift++)
            for (size_t f = 0; f < (shift ? 2 : 1) && !found; f++) {
                int64_t length = factors[f] << shift;
                out->slots[SLOT_SIZES + i] = value_int(length);
                found = length < own && can_run(out, config, default_config);
            }
        if (!found)
            out->slots[SLOT_SIZES + i] = value_int(own);
        changed |= found;
    }
    return changed && can_run(out, config, default_config);
}

typedef struct checker {
    task *task;
    problem problem; /* what the worker is set up for, if `assigned` */
    value_index default_config[MAX_PARAMETERS];
    bool assigned;
    uint64_t must_be_written;
} checker;

static run_result check(checker *c, const problem *ragged, const value_index *default_config,
                        const entry *e, measurement *out, kerf_error *err) {
    for (size_t i = 0; i < ragged->space->sizes.count; i++)
        c->assigned &= problem_size(ragged, i) == problem_size(&c->problem, i);
    if (!c->assigned) {
        c->problem = *ragged;
        memcpy(c->default_config, default_config, sizeof c->default_config);
        c->assigned = true;
        runner_assign(&c->task->crew->runners[0],
                      &(assignment){.problem = &c->problem,
                                    .reference_config = c->default_config,
                                    .must_be_written = c->must_be_written});
    }
    measure_request request = {.mode = MEASURE_VERIFY, .count = 1};
    memcpy(request.configs[0], e->config, ragged->space->parameter_count * sizeof *e->config);
    return task_measure(c->task, &request, out, err);
}

/* Sets the entry's reach. False when there is no point in going on. */
static bool settle(checker *c, entry *e, bool is_winner) {
    task *t = c->task;
    problem ragged;
    value_index default_config[MAX_PARAMETERS];
    if (!find_ragged(&t->goal->problem, e->config, &ragged, default_config)) {
        if (is_winner)
            task_note(
                t,
                "the constraints allow no smaller size to verify the winner at, so it is served for this size only");
        e->trial.reach = DB_REACH_EXACT_SIZE;
        ledger_queue(&t->ledger, e, "");
        return true;
    }
    measurement m;
    kerf_error err;
    text where = {0};
    problem_describe(&ragged, &where);
    run_result result = check(c, &ragged, default_config, e, &m, &err);
    bool judged = result == RUN_DONE && !m.transient;
    if (!judged && result != RUN_ABANDONED)
        task_note(t, "nothing can be verified at %s, so results are served for this size only: %s",
                  text_string(&where), result == RUN_DONE ? m.message : err.message);
    if (judged) {
        bool passed = m.status == TRIAL_OK;
        error_set(&err, KERF_OK, "at %s: %s", text_string(&where), m.message);
        if (!passed && is_winner)
            task_note(t, "the winner is served for this size only, since it fails %s", err.message);
        e->trial.reach = passed ? DB_REACH_ANY_SIZE : DB_REACH_EXACT_SIZE;
        ledger_queue(&t->ledger, e, passed ? "" : err.message);
    }
    text_free(&where);
    return judged;
}

bool task_check_ragged(task *t, kerf_error *err) {
    const space *s = t->goal->problem.space;
    if (s->sizes.count == 0)
        return true;
    if (judge_uses_files(s)) {
        if (t->is_first_turn)
            task_note(
                t,
                "the inputs come from files, so the check at a ragged size is skipped and results serve this size only");
        return true;
    }
    /* A default that serves as the reference may drop the tail itself. That must not pass for
     * padding. */
    const reference_notes *notes = &t->crew->runners[0].notes;
    checker c = {.task = t,
                 .must_be_written = s->reference == REFERENCE_DEFAULT ? ~notes->padded : 0};
    size_t count, checks = 0;
    entry **ranking = ledger_ranking(&t->ledger, &count);
    for (size_t i = 0; i < count && checks < MOST_CHECKS; i++) {
        entry *e = ranking[i];
        checks++;
        if (e->in_doubt)
            continue;
        if ((e->trial.reach == DB_REACH_UNTESTED && !settle(&c, e, i == 0)) ||
            e->trial.reach == DB_REACH_ANY_SIZE)
            break;
    }
    free(ranking);
    return task_commit(t, false, err);
}
