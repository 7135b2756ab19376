#include "tuner/tune/portfolio.h"

#include <math.h>

/* ---- Candidates ---- */

static void enter(portfolio *p, range_candidate added) {
    for (size_t i = 0; i < p->count; i++)
        if (configs_equal(p->turn->space, p->candidates[i].config, added.config))
            return;
    if (p->count < (added.source ? MAX_RULE_CHOICES : MAX_RANGE_CANDIDATES))
        p->candidates[p->count++] = added;
}

static bool read_range(const space *s, db_reach reach, const char *json, size_range *out) {
    bool has_range = false;
    kerf_error ignored;
    return reach == DB_REACH_ANY_SIZE && size_range_read_json(s, json, out, &has_range, &ignored) &&
           has_range;
}

static void enter_runners_up(portfolio *p, const goal *first) {
    const turn *t = p->turn;
    for (size_t place = 0; place < MOST_RUNNERS_UP; place++)
        for (const goal *g = first; g <= t->goal; g++)
            if (place < g->result.runner_up_count && turn_allows(t, g->result.runners_up[place]))
                enter(p, (range_candidate){.config = g->result.runners_up[place],
                                           .verified = *g->range});
}

void portfolio_gather(portfolio *p, turn *t, const goal *goals, double sifting_s) {
    const double least_runs = 32 * MAX_RANGE_CANDIDATES; /* four of each, at eight sizes */
    *p = (portfolio){.turn = t};
    p->sizes = turn_check(t, arena_array(&t->memory, MAX_SURVEYED_SIZES, sizeof *p->sizes));
    while (goals->range != t->goal->range)
        goals++;
    double slowest_ms = 0;
    for (const goal *g = goals; g <= t->goal; g++) {
        range_candidate winner = {.config = g->result.winner, .source = g};
        if (g->result.has_winner &&
            read_range(t->space, g->result.reach, g->result.verified_range, &winner.verified))
            enter(p, winner);
        slowest_ms = fmax(slowest_ms, g->result.time_ms);
    }
    size_t winners = p->count;
    /* A runner-up's checks add a trial, which a limit on trials forbids. */
    if (winners && t->settings->trial_limit == SIZE_MAX &&
        1e-3 * slowest_ms * least_runs < sifting_s)
        enter_runners_up(p, goals);
    p->is_settled = p->count == winners;
}

void portfolio_rule_out(portfolio *p, range_candidate *which) {
    which->has_failed = true;
    for (size_t i = 0; i < p->size_count; i++)
        p->sizes[i].time_ms[which - p->candidates] = NAN;
}

fit_input portfolio_times(const portfolio *p) {
    return (fit_input){p->sizes, p->size_count, p->turn->space->sizes.count, p->count};
}

/* ---- Choosing ---- */

static void keep_only_the_chosen(portfolio *p) {
    size_t kept = 0;
    for (size_t i = 0; i < p->count; i++) {
        if (!p->candidates[i].is_chosen)
            continue;
        for (size_t j = 0; j < p->size_count; j++)
            p->sizes[j].time_ms[kept] = p->sizes[j].time_ms[i];
        p->candidates[kept++] = p->candidates[i];
    }
    p->count = kept;
    p->is_settled = true;
}

/* A winner may take a place that is left over. A runner-up must be worth its checks. */
static range_candidate *most_useful(portfolio *p) {
    const turn *t = p->turn;
    bool is_chosen[MAX_RANGE_CANDIDATES], may_check = t->now < p->checks_end && !turn_is_ending(t);
    size_t chosen = 0;
    for (size_t i = 0; i < p->count; i++)
        chosen += is_chosen[i] = p->candidates[i].is_chosen;
    fit_input given = portfolio_times(p);
    range_candidate *best = NULL;
    double most = -INFINITY;
    for (size_t i = 0; chosen < MAX_RULE_CHOICES && i < p->count; i++) {
        range_candidate *own = &p->candidates[i];
        double saving = rule_saving(&given, is_chosen, i) - (own->source ? 0 : RULE_LEAST_SAVING);
        bool may_join = !own->is_chosen && !own->has_failed;
        if (may_join && (own->source || (may_check && saving > 0)) && saving > most) {
            best = own;
            most = saving;
        }
    }
    return best;
}

/* ---- A runner-up's checks, at the turn's own size ---- */

static bool passes_here(const portfolio *p) {
    const trial *own = trials_find(&p->turn->trials, p->in_check->config);
    return own && own->row.status == TRIAL_OK;
}

static void start_evidence(portfolio *p) {
    evidence_start(&p->evidence, p->turn, p->in_check->config, NULL, true, &p->trap);
    p->evidence.growth_end = p->turn->now; /* the survey runs it at large sizes anyway */
}

static void start_check(portfolio *p, range_candidate *which) {
    turn *t = p->turn;
    p->in_check = which;
    if (passes_here(p))
        start_evidence(p);
    else if (turn_is_untried(t, which->config))
        p->ticket = turn_run_one(t, (run_order){.on = &t->own_case},
                                 (measure_request){.mode = MEASURE_SCREEN, .best_ms = INFINITY},
                                 which->config);
}

static void take_trial(portfolio *p, const run_report *report) {
    turn *t = p->turn;
    const measurement *m = report->results;
    p->ticket = 0;
    if (report->outcome != RUN_DONE || m->transient)
        return;
    const trial *own = turn_record(t, p->in_check->config, m, 0);
    if (own)
        turn_store(t, own, m->message, false);
    if (passes_here(p))
        start_evidence(p);
}

static void end_check(portfolio *p) {
    turn *t = p->turn;
    range_candidate *which = p->in_check;
    if (p->evidence.turn)
        evidence_conclude(&p->evidence);
    const trial *own = trials_find(&t->trials, which->config);
    which->is_chosen =
        passes_here(p) && own->row.confirmed &&
        read_range(t->space, own->row.reach, own->row.verified_range, &which->verified);
    which->source = t->goal;
    p->evidence = (evidence){0};
    p->in_check = NULL;
    if (!which->is_chosen)
        portfolio_rule_out(p, which);
    for (surveyed_size *at = p->sizes; at < p->sizes + p->size_count; at++)
        for (size_t axis = 0; axis < t->space->sizes.count; axis++)
            if (at->lengths[axis] < which->verified.least[axis] ||
                at->lengths[axis] > which->verified.greatest[axis])
                at->time_ms[which - p->candidates] = NAN;
}

static void go_on_choosing(portfolio *p) {
    while (!p->is_settled && !p->ticket && evidence_is_done(&p->evidence)) {
        if (p->in_check)
            end_check(p);
        range_candidate *next = most_useful(p);
        if (!next)
            keep_only_the_chosen(p);
        else if (next->source)
            next->is_chosen = true;
        else
            start_check(p, next);
    }
}

void portfolio_choose(portfolio *p, double checks_end) {
    p->checks_end = checks_end;
    go_on_choosing(p);
}

void portfolio_handle(portfolio *p, const event *e) {
    if (!p->ticket)
        evidence_handle(&p->evidence, e);
    else if (e->kind == EVENT_RAN && e->ticket == p->ticket)
        take_trial(p, e->ran);
    go_on_choosing(p);
}
