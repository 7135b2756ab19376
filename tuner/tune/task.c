#include "tuner/tune/task.h"

#include "base/clock.h"
#include "base/must.h"
#include "tuner/tune/judge.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

const char *const STOP_REASON_NAMES[STOP_REASON_COUNT] = {
    "not-started", "exhausted", "converged", "trials", "budget", "interrupted", "failed"};

void task_note(const task *t, const char *format, ...) {
    char note[1200];
    va_list args;
    va_start(args, format);
    vsnprintf(note, sizeof note, format, args);
    va_end(args);
    t->crew->options->note("%s: %s", t->goal->label, note);
}

bool task_is_cancelled(const task *t) {
    return *t->crew->aborted || t->crew->options->interrupted();
}

bool task_is_untried(task *t, const value_index *config) {
    return !ledger_find(&t->ledger, config) && domain_has(&t->domain, config);
}

bool task_commit(task *t, bool new_finals, kerf_error *err) {
    double start = clock_now();
    bool ok = ledger_commit(&t->ledger, new_finals, err);
    t->ends_run |= !ok;
    t->result->spent.storing += clock_now() - start;
    return ok;
}

static bool is_past_last_call(void *context) {
    const task *t = context;
    return task_is_cancelled(t) || clock_now() > t->crew->last_call;
}

run_result task_measure(task *t, const measure_request *request, measurement *out,
                        kerf_error *err) {
    runner *first = &t->crew->runners[0];
    bool on_cpu = t->goal->problem.device.is_cpu;
    first->patience = (patience){is_past_last_call, t};
    if (is_past_last_call(t) || (on_cpu && !pool_pause(t->crew->pool, first->patience)))
        return RUN_ABANDONED;
    run_result result = runner_measure(first, request, out, err);
    if (on_cpu)
        pool_resume(t->crew->pool);
    return result;
}

bool goal_reference_config(const goal *g, value_index *config, kerf_error *err) {
    problem unpinned = g->problem;
    memset(unpinned.pins, 0xFF, sizeof unpinned.pins);
    return recipe_default(&unpinned, config, err);
}

assignment goal_assignment(const goal *g, const value_index *reference_config) {
    assignment work = {.problem = &g->problem,
                       .reference_config = reference_config,
                       .image_buffer = g->image.buffer_index};
    kerf_error ignored;
    if (g->image.render &&
        problem_buffer_bytes(&g->problem, &g->problem.space->buffers[work.image_buffer],
                             &work.image_bytes, &ignored)) {
        void *pixels = must(malloc(work.image_bytes));
        g->image.render(g->image.picture, &g->problem, work.image_buffer, pixels);
        work.image = pixels;
    }
    return work;
}

static bool find_defaults(task *t, kerf_error *err) {
    const problem *p = &t->goal->problem;
    if (!goal_reference_config(t->goal, t->reference_config, err) ||
        !recipe_default(p, t->default_config, err))
        return false;
    recipe usual, reference = {0};
    bool ok = (recipe_make(p, t->default_config, &usual, err) &&
               (p->space->reference != REFERENCE_LAUNCHES ||
                recipe_make_reference(p, t->reference_config, &reference, err))) ||
              fail_at(err, "%s", p->space->origin);
    recipe_free(&usual);
    recipe_free(&reference);
    return ok;
}

static bool begin(task *t, kerf_error *err) {
    const crew *c = t->crew;
    const problem *p = &t->goal->problem;
    db_judge judge;
    if (!find_defaults(t, err))
        return false;
    t->assignment = goal_assignment(t->goal, t->reference_config);
    if (!judge_describe(&t->memory, &t->assignment, &c->runners[0].settings, &judge, err))
        return false;
    for (size_t i = 0; i < c->team->device_count; i++)
        runner_assign(&c->runners[i], &t->assignment);
    domain_init(&t->domain, p, c->options->shard, c->options->shard_count);
    t->result->configurations = t->domain.size;
    arena priors = {0};
    search_params params = {.strategy = c->options->strategy, .seed = c->options->seed};
    t->ends_run = !ledger_open(&t->ledger, c->database, p, t->reference_config, judge, err) ||
                  (params.strategy == SEARCH_AUTO && !task_find_priors(t, &priors, &params, err));
    if (!t->ends_run)
        t->search = must(search_create(&t->domain.view, &params));
    arena_free(&priors);
    return !t->ends_run;
}

void task_measure_limits(task *t) {
    crew *c = t->crew;
    kerf_error ignored;
    if ((t->ledger.row.work_bytes || t->ledger.row.work_flop) && !c->limit_gb_per_s &&
        c->runners[0].worker.pid && clock_now() + 1 < c->last_call && !task_is_cancelled(t))
        runner_measure_limits(&c->runners[0], &c->limit_gflops, &c->limit_gb_per_s, &ignored);
}

static bool store_limits(task *t, kerf_error *err) {
    crew *c = t->crew;
    db_problem *row = &t->ledger.row;
    c->runners[0].patience = (patience){is_past_last_call, t};
    task_measure_limits(t);
    row->limit_gb_per_s = c->limit_gb_per_s;
    row->limit_gflops = c->limit_gflops;
    t->ends_run = c->limit_gb_per_s && !db_put_problem(c->database, row, err);
    return !t->ends_run;
}

/* Returns whether any configuration at all is right. */
static bool note_winner(task *t) {
    tune_result *result = t->result;
    const problem *p = &t->goal->problem;
    problem bound = *p;
    kerf_error ignored;
    size_t count;
    entry **ranking = ledger_ranking(&t->ledger, &count);
    result->has_winner = false;
    result->time_ms = NAN;
    for (size_t i = 0; i < count && !result->has_winner; i++) {
        const entry *e = ranking[i];
        if (!problem_meets_pins(p, e->config) ||
            problem_broken_constraint(&bound, e->config, &ignored))
            continue;
        result->has_winner = true;
        memcpy(result->winner, e->config, p->space->parameter_count * sizeof *e->config);
        result->time_ms = e->trial.time_ms;
        result->reach = e->trial.reach;
    }
    free(ranking);
    const entry *usual = ledger_find(&t->ledger, t->default_config);
    result->default_ms = usual ? usual->trial.time_ms : NAN;
    result->lacks_presets = task_is_untried(t, t->default_config);
    for (size_t i = 0; i < p->space->preset_count; i++)
        result->lacks_presets |= task_is_untried(t, p->space->presets[i].config);
    return count > 0;
}

static bool explain_no_winner(const task *t, kerf_error *err) {
    const tune_result *result = t->result;
    if (result->has_winner || result->stop == STOP_INTERRUPTED)
        return true;
    if (t->domain.shard_count > 1 && result->stop != STOP_BUDGET) {
        task_note(t, "this shard holds no configuration that is right");
        return true;
    }
    error_set(err, KERF_LAUNCH_FAILED, "no configuration was verified");
    size_t tried = new_trials(result);
    if (tried && tried == result->trials[TRIAL_COMPILE_ERROR])
        error_append(err, "; none that was tried compiles");
    else if (t->crew->options->trial_limit == 0)
        error_append(
            err,
            "; --trials 0 needs stored ones, so give the --size, --suite and --set that they were tuned with");
    else if (result->stop != STOP_EXHAUSTED)
        error_append(err, "; try again with a larger --%s",
                     result->stop == STOP_TRIALS ? "trials" : "budget");
    else if (!tried && t->ledger.stored_failure)
        error_append(err, "; all have failed before, the first with: %s", t->ledger.stored_failure);
    return false;
}

static bool run_stages(task *t, kerf_error *err) {
    double start = clock_now();
    if (!begin(t, err))
        return false;
    t->result->spent.setup += clock_now() - start;
    bool ok = task_screen(t, err);
    start = clock_now();
    ok = ok && task_run_finals(t, err) && task_check_ragged(t, err) && store_limits(t, err);
    t->result->spent.finals += clock_now() - start;
    if (ok && task_is_cancelled(t))
        t->result->stop = STOP_INTERRUPTED;
    if (!note_winner(t) && !t->ends_run && !ledger_withdraw_space(&t->ledger, err))
        t->ends_run = true;
    return ok && !t->ends_run && explain_no_winner(t, err);
}

bool task_run(crew *c, goal *g, double deadline, kerf_error *err) {
    task t = {.crew = c,
              .goal = g,
              .result = &g->result,
              .deadline = deadline,
              .is_first_turn = g->result.stop == STOP_NOT_STARTED};
    double start = clock_now(), busy_before = pool_busy_seconds(c->pool);
    if (!run_stages(&t, err)) {
        g->result.stop = STOP_FAILED;
        g->result.error = *err;
    }
    if (t.search)
        search_destroy(t.search);
    domain_free(&t.domain);
    ledger_close(&t.ledger);
    free((void *)t.assignment.image);
    arena_free(&t.memory);
    g->result.spent.compiling += pool_busy_seconds(c->pool) - busy_before;
    g->result.spent.total += clock_now() - start;
    return !t.ends_run;
}
