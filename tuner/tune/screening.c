#include "tuner/tune/screening.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void screening_start(screening *s, turn *t) {
    *s = (screening){.turn = t, .started_at = t->now, .best_ms = INFINITY};
    s->devices =
        turn_check(t, arena_array(&t->memory, t->settings->device_count, sizeof *s->devices));
    choices_init(&s->choices, t);
    for (size_t i = 0; i < t->trials.count; i++) {
        const trial *own = t->trials.items[i];
        if (!own->in_doubt && own->row.time_ms < s->best_ms && turn_allows(t, own->config)) {
            s->best_ms = own->row.time_ms;
            config_copy(t->space, s->best, own->config);
        }
    }
    if (t->is_first)
        t->result->reused = s->choices.known;
}

void screening_drop(screening *s, candidate *c) {
    candidate **link = &s->candidates;
    while (*link != c)
        link = &(*link)->next;
    *link = c->next;
    free(c);
}

/* One is kept for each trial of a run, and most of a measurement is room for its message. */
static size_t bytes_in_use(const measurement *m) {
    return offsetof(measurement, message) + strlen(m->message) + 1;
}

static void remember_for_twins(screening *s, const candidate *c, const measurement *m) {
    turn *t = s->turn;
    if (c->state == CANDIDATE_BUILDING || map_get(&s->twins, c->identity))
        return;
    measurement *kept = turn_check(t, arena_copy(&t->memory, m, bytes_in_use(m)));
    if (!kept)
        return;
    kept->load_s = kept->verify_s = kept->timing_s = 0;
    if (!map_put(&s->twins, c->identity, kept))
        turn_check(t, NULL);
}

/* A tool takes seconds to start, which can pass while the search goes on. */
static void open_checker_early(screening *s, const measurement *m) {
    turn *t = s->turn;
    if (s->opened_checker || !t->opened.has_checker || t->budget.on_cpu || !m->usage.shared_bytes)
        return;
    s->opened_checker = true;
    turn_run(t, (run_order){.kind = RUN_OPEN,
                            .device = CHECKER_DEVICE,
                            .checker = CHECKER_RACES,
                            .on = &t->own_case});
}

static void count_result(screening *s, const candidate *c, const measurement *m) {
    turn *t = s->turn;
    trial *own = turn_record(t, c->config, m, c->compile_ms);
    if (!own)
        return;
    turn_store(t, own, m->message, !own->counted);
    if (!own->counted)
        statistics_add(&s->statistics, t, m);
    own->counted = true;
    search_tell(t->opened.search, c->config, (search_outcome){own->row.time_ms, c->compile_ms});
    t->result->spent.loading += m->load_s;
    t->result->spent.verifying += m->verify_s;
    t->result->spent.timing += m->timing_s;
    if (own->row.time_ms < s->best_ms) {
        t->result->time_ms = s->best_ms = own->row.time_ms;
        config_copy(t->space, s->best, c->config);
        open_checker_early(s, m);
    }
    if (s->statistics.total == 1 && m->status == TRIAL_COMPILE_ERROR && isinf(s->best_ms))
        choices_add_random(&s->choices, 2 * (size_t)TELLING_FAILURES);
}

/* The surroundings got in the way. Nothing is stored, so the next run tries it again. */
static void count_unjudged(screening *s, const candidate *c, const measurement *m) {
    turn *t = s->turn;
    if (t->result->unjudged++ == 0)
        memcpy(t->result->unjudged_cause, m->message, sizeof m->message);
    if (!trials_find(&t->trials, c->config))
        turn_record(t, c->config, m, 0);
    search_tell(t->opened.search, c->config, (search_outcome){NAN, 0});
    if (++s->unjudged_in_a_row < 2 * (size_t)TELLING_FAILURES)
        return;
    kerf_error err;
    error_set(&err, KERF_IO_ERROR,
              "%s; stopping, and the same command goes on from here once that is mended",
              m->message);
    turn_fail(t, &err, false);
}

void screening_finish(screening *s, candidate *c, const measurement *m) {
    turn *t = s->turn;
    if (m->space_is_bad && configs_equal(t->space, c->config, t->opened.default_config)) {
        kerf_error err;
        error_set(&err, KERF_BAD_INPUT, "%s: %s", t->space->origin, m->message);
        turn_fail(t, &err, false);
    } else if (m->transient) {
        count_unjudged(s, c, m);
    } else {
        s->unjudged_in_a_row = 0;
        remember_for_twins(s, c, m);
        count_result(s, c, m);
        if (m->thread_limit > 0 && configs_equal(t->space, c->config, t->opened.default_config))
            choices_replace_default(&s->choices, m->thread_limit);
    }
    screening_drop(s, c);
}

static candidate *find_candidate(const screening *s, uint64_t ticket) {
    candidate *c = s->candidates;
    while (c && c->ticket != ticket)
        c = c->next;
    return c;
}

static void take_build(screening *s, candidate *c, const build_report *built) {
    c->compile_ms = built->compile_ms;
    c->identity = s->turn->settings->is_sweep ? c->ticket : built->identity;
    if (built->failure)
        screening_finish(s, c, built->failure);
    else
        c->state = CANDIDATE_BUILT;
}

static bool twin_is_under_way(const screening *s, const candidate *c) {
    for (const candidate *other = s->candidates; other; other = other->next)
        if (other->state >= CANDIDATE_RUNNING && other->identity == c->identity)
            return true;
    return false;
}

static void send_built(screening *s) {
    turn *t = s->turn;
    for (candidate *c = s->candidates, *next; c; c = next) {
        next = c->next;
        if (c->state != CANDIDATE_BUILT)
            continue;
        const measurement *twin = map_get(&s->twins, c->identity);
        if (twin) {
            measurement m = {0};
            memcpy(&m, twin, bytes_in_use(twin));
            screening_finish(s, c, &m);
        } else if (!s->stop && !twin_is_under_way(s, c)) {
            measure_request request = {
                .mode = MEASURE_SCREEN, .best_ms = s->best_ms, .compile_ms = c->compile_ms};
            c->state = CANDIDATE_RUNNING;
            c->ticket = turn_run_one(t, (run_order){.device = ANY_DEVICE, .on = &t->own_case},
                                     request, c->config);
        }
    }
}

/* Each choice is made as late as keeps everything busy, so that it knows as much as it can. */
static bool has_room(const screening *s) {
    const loop_settings *settings = s->turn->settings;
    size_t compiling = 0, built = 0, jobs = settings->jobs;
    for (const candidate *c = s->candidates; c; c = c->next) {
        compiling += c->state == CANDIDATE_BUILDING;
        built += c->state == CANDIDATE_BUILT || c->state == CANDIDATE_RUNNING;
    }
    if (s->turn->budget.on_cpu) /* it compiles and measures by turns */
        return compiling + built < 2 * jobs;
    size_t ahead = s->reference == REFERENCE_READY ? jobs / 2 : 2 * jobs;
    return compiling < jobs + 2 && built < ahead + 3 * settings->device_count;
}

static bool add_candidate(screening *s) {
    value_index config[MAX_PARAMETERS] = {0};
    if (!choices_next(&s->choices, config))
        return false;
    candidate *c = turn_check(s->turn, calloc(1, sizeof *c));
    if (!c)
        return false;
    if (s->reference == REFERENCE_UNASKED)
        reference_start(s);
    memcpy(c->config, config, sizeof config);
    c->ticket = turn_build(s->turn, ACTION_BUILD, config);
    candidate **end = &s->candidates;
    while (*end)
        end = &(*end)->next;
    *end = c;
    return true;
}

/* Without one right result the turn is wasted. Without the default's, its winner may be the slower.
 */
static bool may_run_over(const screening *s) {
    return (isinf(s->best_ms) && s->statistics.total < TELLING_FAILURES) ||
           turn_is_untried(s->turn, s->turn->opened.default_config);
}

static bool has_converged(const screening *s, double end) {
    const turn *t = s->turn;
    if (t->settings->trial_limit != SIZE_MAX || choices_have_queue(&s->choices) ||
        isinf(s->best_ms))
        return false;
    return search_converged(
        t->opened.search,
        budget_affordable_trials(s->statistics.total, t->now - s->started_at, end - t->now));
}

static stop_reason find_reason_to_stop(screening *s, double end) {
    turn *t = s->turn;
    if (isinf(s->best_ms) && statistics_are_hopeless(&s->statistics)) {
        kerf_error err;
        error_set(&err, KERF_COMPILE_FAILED,
                  "none of the first %zu configurations compiles, so the rest were not tried",
                  s->statistics.total);
        turn_fail(t, &err, false);
    }
    if (turn_is_ending(t))
        return t->failed ? STOP_FAILED : STOP_INTERRUPTED;
    bool has_more = choices_have_queue(&s->choices) && !choices_are_at_limit(&s->choices);
    if (s->winding_down && !s->candidates && !has_more)
        return s->winding_down;
    if (t->now > end)
        return STOP_BUDGET;
    return has_converged(s, end) ? STOP_CONVERGED : STOP_NOT_STARTED;
}

static void stop_supplying(screening *s, stop_reason why, double end) {
    turn *t = s->turn;
    s->stop = why;
    t->give_up_at = budget_give_up_time(&t->budget, t->now, end);
    /* Running compiles may serve the next size, but not at the price of finals timed on the host.
     */
    bool timed_on_host = t->budget.on_cpu || t->space->objective == KERF_END_TO_END;
    turn_act(t, (action){.kind = ACTION_CANCEL_BUILDS, .running_too = timed_on_host || t->is_last});
    turn_act(t, (action){.kind = ACTION_DROP_RUNS});
}

static bool keep_supplied(screening *s) {
    double end = budget_screening_end(&s->turn->budget, s->best_ms, may_run_over(s));
    stop_reason why = find_reason_to_stop(s, end);
    if (why) {
        stop_supplying(s, why, end);
        return true;
    }
    if ((s->winding_down && !choices_have_queue(&s->choices)) || !has_room(s))
        return false;
    if (add_candidate(s))
        return true;
    bool is_news = !s->winding_down;
    s->winding_down = choices_are_at_limit(&s->choices) ? STOP_TRIALS : STOP_EXHAUSTED;
    return is_news;
}

bool screening_handle(screening *s, const event *e) {
    bool is_answer = e->kind == EVENT_BUILT || e->kind == EVENT_RAN;
    candidate *c = is_answer ? find_candidate(s, e->ticket) : NULL;
    if (c && e->kind == EVENT_BUILT)
        take_build(s, c, &e->built);
    else if (c)
        watch_take_result(s, c, e->ran);
    if (!turn_is_ending(s->turn) && s->reference != REFERENCE_READY)
        reference_handle(s, e);
    if (!turn_is_ending(s->turn) && s->reference == REFERENCE_READY) {
        watch_handle(s, e);
        send_built(s);
    }
    return !s->stop && keep_supplied(s);
}

bool screening_is_done(const screening *s) {
    return s->stop && s->turn->runs_out == 0;
}

void screening_end(screening *s) {
    if (!s->turn)
        return;
    if (s->stop) {
        s->turn->result->stop = s->stop;
        statistics_conclude(&s->statistics, s->turn, s->started_at);
    }
    while (s->candidates)
        screening_drop(s, s->candidates);
    map_free(&s->twins);
    s->turn = NULL;
}
