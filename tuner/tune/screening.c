/* The main loop: keeps the compile pool and the devices supplied, and stores what comes back. */
#include "base/clock.h"
#include "base/must.h"
#include "tuner/measure/helpers.h"
#include "tuner/tune/agenda.h"
#include "tuner/tune/board.h"
#include "tuner/tune/tally.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double COMMIT_EVERY_S = 0.2, LEAST_MEASURING_S = 0.8;

typedef struct screening {
    task *task;
    board board;
    lane *lanes;
    size_t lane_count; /* 0 until there is work for them */
    agenda agenda;
    tally tally;
    double started_at, commit_at, best_ms;
    stop_reason winding_down; /* why nothing more is asked, or STOP_NOT_STARTED */
} screening;

static const build *submit(screening *s, const program *code, bool counts) {
    const crew *c = s->task->crew;
    return pool_submit(c->pool, c->team->devices[0], code,
                       counts ? &s->task->result->compiled : NULL);
}

/* The reference's programs and kerf's own checking kernels, ahead of any candidate's. */
static void submit_groundwork(screening *s) {
    task *t = s->task;
    const problem *p = &t->goal->problem;
    const space *sp = p->space;
    recipe reference = {0};
    kerf_error ignored; /* the worker will meet it again, and report it */
    if (sp->reference <= REFERENCE_LAUNCHES &&
        !(sp->reference == REFERENCE_DEFAULT ? recipe_make : recipe_make_reference)(
            p, t->reference_config, &reference, &ignored))
        reference.program_count = 0;
    board *b = &s->board;
    b->groundwork = must(arena_array(&t->memory, reference.program_count + sp->buffer_count + 1,
                                     sizeof *b->groundwork));
    for (size_t i = 0; i < reference.program_count; i++)
        b->groundwork[b->groundwork_count++] = submit(s, &reference.programs[i], true);
    for (size_t i = 0; i <= sp->buffer_count; i++) {
        if (i < sp->buffer_count && !buffer_is_output(&sp->buffers[i]))
            continue;
        program helper =
            helpers_program(&t->memory, &p->device,
                            i < sp->buffer_count ? (int)sp->buffers[i].type : HELPER_INSPECT);
        b->groundwork[b->groundwork_count++] = submit(s, &helper, false);
    }
    recipe_free(&reference);
}

static void start_lanes(screening *s) {
    const crew *c = s->task->crew;
    if (s->task->is_first_turn && s->task->goal->problem.space->reference == REFERENCE_DEFAULT)
        task_note(
            s->task,
            "the space has no reference, so the default configuration's output counts as right");
    submit_groundwork(s);
    s->lane_count = c->team->device_count;
    s->lanes = must(arena_array(&s->task->memory, s->lane_count, sizeof *s->lanes));
    for (size_t i = 0; i < s->lane_count; i++) {
        s->lanes[i] = (lane){.board = &s->board, .runner = &c->runners[i]};
        must_succeed(pthread_create(&s->lanes[i].thread, NULL, lane_run, &s->lanes[i]) == 0);
    }
}

static void free_candidate(candidate *c) {
    recipe_free(&c->recipe);
    free(c);
}

static bool post_next(screening *s) {
    candidate *c = must(calloc(1, sizeof *c));
    if (!agenda_next(&s->agenda, c->config)) {
        free(c);
        return false;
    }
    if (!s->lane_count)
        start_lanes(s);
    kerf_error err;
    if (recipe_make(&s->task->goal->problem, c->config, &c->recipe, &err)) {
        c->builds =
            must(arena_array(&c->recipe.memory, c->recipe.program_count, sizeof *c->builds));
        for (size_t i = 0; i < c->recipe.program_count; i++)
            c->builds[i] = submit(s, &c->recipe.programs[i], true);
    } else {
        c->result = measurement_from_error(&err);
        c->state = CANDIDATE_FINISHED;
    }
    pthread_mutex_lock(&s->board.lock);
    candidate **end = &s->board.candidates;
    while (*end)
        end = &(*end)->next;
    *end = c;
    pthread_mutex_unlock(&s->board.lock);
    pool_notify(s->task->crew->pool);
    return true;
}

/* Each choice is made as late as keeps everything busy, so that it knows as much as it can. */
static bool has_room(screening *s) {
    const crew *c = s->task->crew;
    size_t compiling = 0, built = 0, jobs = pool_jobs(c->pool);
    pthread_mutex_lock(&s->board.lock);
    for (const candidate *waiting = s->board.candidates; waiting; waiting = waiting->next)
        ++*(waiting->state == CANDIDATE_WAITING && !candidate_is_built(waiting) ? &compiling
                                                                                : &built);
    bool starting = !s->board.reference_is_settled;
    pthread_mutex_unlock(&s->board.lock);
    if (s->task->goal->problem.device.is_cpu) /* it compiles and measures by turns */
        return compiling + built < 2 * jobs;
    return compiling < jobs + 2 &&
           built < (starting ? 2 * jobs : jobs / 2) + 3 * c->team->device_count;
}

static bool record(screening *s, const candidate *c, kerf_error *err) {
    task *t = s->task;
    const measurement *m = &c->result;
    if (m->space_is_bad && memcmp(c->config, t->default_config, sizeof c->config) == 0)
        return fail_input(err, "%s: %s", t->goal->problem.space->origin, m->message);
    entry *e = ledger_record(&t->ledger, c->config, m, c->compile_ms);
    ledger_queue(&t->ledger, e, m->message);
    if (!e->counted)
        tally_add(&s->tally, t, m);
    e->counted = true;
    double start = clock_now();
    search_tell(t->search, c->config, (search_outcome){e->trial.time_ms, c->compile_ms});
    time_spent *spent = &t->result->spent;
    spent->searching += clock_now() - start;
    spent->loading += m->load_s;
    spent->verifying += m->verify_s;
    spent->timing += m->timing_s;
    s->best_ms = fmin(s->best_ms, e->trial.time_ms);
    if (s->tally.total == 1 && m->status == TRIAL_COMPILE_ERROR && isinf(s->best_ms))
        agenda_add_probes(&s->agenda, 2 * (size_t)PROBES);
    return true;
}

static candidate *take_finished(board *b) {
    pthread_mutex_lock(&b->lock);
    candidate **link = &b->candidates;
    while (*link && (*link)->state != CANDIDATE_FINISHED)
        link = &(*link)->next;
    candidate *c = *link;
    if (c)
        *link = c->next;
    pthread_mutex_unlock(&b->lock);
    return c;
}

static bool collect(screening *s, kerf_error *err) {
    bool ok = true;
    for (candidate *c; ok && (c = take_finished(&s->board)); free_candidate(c))
        ok = record(s, c, err);
    pthread_mutex_lock(&s->board.lock);
    double since = s->board.drifted_since;
    s->board.drifted_since = 0;
    pthread_mutex_unlock(&s->board.lock);
    if (since)
        agenda_add_suspects(&s->agenda, since);
    return ok;
}

/* A commit waits for the disk, so trials go in batches, and slow disks get larger ones. */
static bool commit_if_due(screening *s, kerf_error *err) {
    task *t = s->task;
    double start = clock_now();
    if (start < s->commit_at)
        return true;
    if (!task_commit(t, false, err))
        return false;
    s->commit_at = clock_now() + fmin(2, fmax(COMMIT_EVERY_S, 10 * (clock_now() - start)));
    t->result->time_ms = isinf(s->best_ms) ? NAN : s->best_ms;
    const tune_options *options = t->crew->options;
    options->progress(t->goal, options->started_at + options->budget_s - clock_now());
    return true;
}

static bool has_converged(screening *s, double seconds_left) {
    const task *t = s->task;
    if (t->crew->options->trial_limit != SIZE_MAX || agenda_has_queue(&s->agenda) ||
        isinf(s->best_ms))
        return false;
    const double unknown_rate = 20;
    double rate = s->tally.total >= 10 ? (double)s->tally.total / (clock_now() - s->started_at)
                                       : unknown_rate;
    return search_converged(t->search, rate * seconds_left);
}

/* Setting a large problem up can take its whole turn, which would leave the default as its winner
 * with better candidates built and waiting. It then borrows from the turns after it. */
static void make_up_for_setup(screening *s) {
    task *t = s->task;
    pthread_mutex_lock(&s->board.lock);
    double ready_at = s->board.first_ready_at;
    pthread_mutex_unlock(&s->board.lock);
    if (ready_at && s->agenda.known == 0)
        t->deadline =
            fmax(t->deadline, fmin(ready_at + LEAST_MEASURING_S, t->crew->last_call - 0.6));
}

/* Without one right result the turn is wasted. Without the default's, its winner may be the slower.
 */
static bool may_run_over(screening *s) {
    return (isinf(s->best_ms) && s->tally.total < PROBES) ||
           task_is_untried(s->task, s->task->default_config);
}

/* Returns why it ended. With STOP_FAILED, `err` says how. */
static stop_reason keep_supplied(screening *s, kerf_error *err) {
    task *t = s->task;
    for (;;) {
        uint64_t seen = pool_news(t->crew->pool);
        if (!collect(s, err) || !commit_if_due(s, err))
            return STOP_FAILED;
        make_up_for_setup(s);
        double finals_s = task_finals_seconds(t, s->best_ms);
        double stop_at = may_run_over(s) ? t->crew->last_call - 0.3 : t->deadline - finals_s;
        s->board.give_up_at = stop_at + fmin(finals_s / 3, 0.2);
        if (task_is_cancelled(t))
            return STOP_INTERRUPTED;
        if (s->board.closing)
            return STOP_FAILED;
        if (isinf(s->best_ms) && tally_is_hopeless(&s->tally))
            return (void)fail(
                       err, KERF_COMPILE_FAILED,
                       "none of the first %zu configurations compiles, so the rest were not tried",
                       s->tally.total),
                   STOP_FAILED;
        if (clock_now() > stop_at)
            return s->winding_down ? s->winding_down : STOP_BUDGET;
        if (has_converged(s, stop_at - clock_now()))
            return STOP_CONVERGED;
        if ((!s->winding_down || agenda_has_queue(&s->agenda)) && has_room(s)) {
            if (post_next(s))
                continue;
            s->winding_down = agenda_is_at_limit(&s->agenda) ? STOP_TRIALS : STOP_EXHAUSTED;
        }
        if (s->winding_down && !s->board.candidates)
            return s->winding_down;
        pool_wait(t->crew->pool, seen);
    }
}

static void start_from_stored(screening *s) {
    task *t = s->task;
    s->best_ms = INFINITY;
    for (size_t i = 0; i < t->ledger.count; i++) {
        const entry *e = t->ledger.entries[i];
        if (!e->in_doubt && e->trial.time_ms < s->best_ms && domain_has(&t->domain, e->config)) {
            s->best_ms = e->trial.time_ms;
            memcpy(s->board.best, e->config, t->ledger.space->parameter_count * sizeof *e->config);
        }
    }
    s->board.best_ms = s->best_ms;
    if (t->is_first_turn)
        t->result->reused = s->agenda.known;
}

bool task_screen(task *t, kerf_error *err) {
    screening s = {.task = t,
                   .board = {.task = t, .lock = PTHREAD_MUTEX_INITIALIZER},
                   .started_at = clock_now()};
    board *b = &s.board;
    agenda_init(&s.agenda, t);
    start_from_stored(&s);
    stop_reason stop = keep_supplied(&s, err);
    b->closing = true;
    b->give_up_at = stop == STOP_FAILED ? 0 : fmin(b->give_up_at, clock_now() + 1);
    /* Running compiles may serve the next size, but not at the price of finals timed on the host.
     */
    const problem *p = &t->goal->problem;
    pool_cancel(t->crew->pool, t->crew->team->devices[0],
                p->device.is_cpu || p->space->objective == KERF_END_TO_END);
    pool_notify(t->crew->pool);
    for (size_t i = 0; i < s.lane_count; i++)
        pthread_join(s.lanes[i].thread, NULL);
    kerf_error later;
    bool ok = stop != STOP_FAILED && collect(&s, err);
    if (b->failed)
        ok = false, *err = b->error;
    ok = task_commit(t, false, ok ? err : &later) && ok;
    t->result->stop = stop == s.winding_down && b->candidates ? STOP_BUDGET : stop;
    t->result->spent.setup += b->first_ready_at ? b->first_ready_at - s.started_at : 0;
    for (candidate *c = b->candidates, *next; c; c = next) {
        next = c->next;
        free_candidate(c);
    }
    tally_close(&s.tally, t, s.started_at);
    agenda_free(&s.agenda);
    map_free(&b->measured);
    arena_free(&b->memory);
    return ok;
}
