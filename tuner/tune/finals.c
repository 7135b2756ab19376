#include "tuner/tune/finals.h"

#include <math.h>
#include <stdlib.h>

enum { FINALISTS = 8, MOST_ROUNDS = 4 };

/* Not if one race, under today's conditions, came after every other result. Merged shards each
 * bring the finalists of their own race. */
static bool is_out_of_date(const turn *t, const ranking *ranked) {
    double raced_at = ranked->items[0]->row.measured_at;
    for (size_t i = 0; i < t->trials.count; i++) {
        const trial *own = t->trials.items[i];
        if (trial_is_finalist(own) && (own->judged_otherwise || own->row.measured_at != raced_at))
            return true;
        if (own->row.status == TRIAL_OK && (own->counted || own->row.measured_at > raced_at))
            return true;
    }
    return t->opened.lost_a_finalist;
}

/* A race can show that its finalists were screened too kindly. */
static bool has_challenger(const ranking *ranked, double margin) {
    for (size_t i = 0; i < ranked->count; i++)
        if (!trial_is_finalist(ranked->items[i]))
            return ranked->items[i]->row.time_ms * margin < ranked->items[0]->row.time_ms;
    return false;
}

static double finalists_margin(const turn *t) {
    return t->budget.on_cpu ? 2 : 1.25;
}

static bool is_needed(const finals *f, const turn *t, const ranking *ranked) {
    if (ranked->count == 0 || f->rounds == MOST_ROUNDS)
        return false;
    if (f->rounds == 0)
        return !trial_is_finalist(ranked->items[0]) || is_out_of_date(t, ranked) ||
               has_challenger(ranked, finalists_margin(t));
    return (!trial_is_finalist(ranked->items[0]) || has_challenger(ranked, 1)) &&
           budget_has_time_to_spare(&t->budget, t->now);
}

static void enter(finals *f, trial *own) {
    for (size_t i = 0; i < f->count; i++)
        if (f->field[i] == own)
            return;
    if (own && own->row.status == TRIAL_OK && f->count < MAX_CONFIGS)
        f->field[f->count++] = own;
}

/* The incumbent, the default, the quickest of all, and the quickest few that meet the pins. */
static void choose_field(finals *f, turn *t, const ranking *ranked) {
    f->count = 0;
    f->incumbent = trial_is_finalist(ranked->items[0]) ? ranked->items[0] : NULL;
    enter(f, f->incumbent);
    enter(f, trials_find(&t->trials, t->opened.default_config));
    trials_sort_by_time(ranked->items, ranked->count);
    enter(f, ranked->items[0]);
    double best_pinned = INFINITY;
    for (size_t i = 0, pinned = 0; i < ranked->count && pinned < FINALISTS; i++) {
        trial *own = ranked->items[i];
        if (!problem_meets_pins(&t->goal->problem, own->config))
            continue;
        best_pinned = fmin(best_pinned, own->row.time_ms);
        if (own->row.time_ms <= finalists_margin(t) * best_pinned)
            enter(f, own);
        pinned++;
    }
}

bool finals_start(finals *f, turn *t, const ranking *ranked) {
    if (!is_needed(f, t, ranked))
        return false;
    choose_field(f, t, ranked);
    double slowest_ms = f->field[f->count - 1]->row.time_ms;
    measure_request request = {.mode = MEASURE_RACE,
                               .count = f->count,
                               .seconds =
                                   budget_race_seconds(&t->budget, t->now, f->count, slowest_ms)};
    for (size_t i = 0; i < f->count; i++)
        config_copy(t->space, request.configs[i], f->field[i]->config);
    f->rounds++;
    f->ticket =
        turn_run(t, (run_order){.kind = RUN_MEASURE, .on = &t->own_case, .request = &request});
    return true;
}

bool finals_are_tied(const trial *a, const trial *b) {
    const double timer_step_ms = 0.0002;
    double least = fmin(a->row.time_ms, b->row.time_ms);
    double noise =
        fmax((a->row.spread_ms + b->row.spread_ms) / 2, fmax(0.01 * least, timer_step_ms));
    return fabs(a->row.time_ms - b->row.time_ms) <= noise;
}

/* Stricter than a tie, since it gives a little time away. */
static bool is_as_good_as(const trial *own, const trial *best) {
    if (!own || !trial_is_finalist(own))
        return false;
    double least = best->row.time_ms, spread = fmax(best->row.spread_ms, own->row.spread_ms);
    return own->row.time_ms - least <= fmin(0.02 * least, fmax(0.005 * least, spread / 2));
}

/* Changing the winner for a difference within noise would only unsettle applications. So the
 * incumbent stays, and with none, the default does. */
static void settle_ties(finals *f, turn *t) {
    trial *best = NULL, *usual = trials_find(&t->trials, t->opened.default_config);
    double least_ms = INFINITY;
    for (size_t i = 0; i < f->count; i++)
        if (trial_is_finalist(f->field[i]) && f->field[i]->row.time_ms < least_ms) {
            best = f->field[i];
            least_ms = best->row.time_ms;
        }
    if (!best)
        return;
    trial *winner = best;
    if (is_as_good_as(f->incumbent, best) &&
        !(usual && usual->row.time_ms < f->incumbent->row.time_ms))
        winner = f->incumbent;
    else if (is_as_good_as(usual, best))
        winner = usual;
    winner->row.rank_ms = nextafter(best->row.time_ms, 0);
    for (size_t i = 0; i < f->count; i++) {
        trial *own = f->field[i];
        own->row.tied = own != winner && trial_is_finalist(own) && finals_are_tied(own, winner);
    }
}

static void forget_finals(turn *t) {
    for (size_t i = 0; i < t->trials.count; i++) {
        t->trials.items[i]->row.rank_ms = NAN;
        t->trials.items[i]->row.tied = false;
    }
}

static void store_finalists(turn *t, const trial_update *updates, size_t count) {
    turn_act(t, (action){.kind = ACTION_STORE,
                         .store = {.trials = updates, .count = count, .new_finals = true}});
}

static void store_round(finals *f, turn *t, const measurement *results) {
    forget_finals(t);
    for (size_t i = 0; i < f->count; i++) {
        trial *own = f->field[i];
        if (results[i].transient) /* its earlier result stands */
            continue;
        if (results[i].status != TRIAL_OK)
            turn_note_reversal(t, own, "a finalist", &results[i]);
        turn_record(t, own->config, &results[i], 0);
        own->row.rank_ms = own->row.time_ms;
    }
    settle_ties(f, t);
    trial_update updates[MAX_CONFIGS];
    size_t count = 0;
    for (size_t i = 0; i < f->count; i++)
        if (!results[i].transient) {
            updates[count] = (trial_update){.config = f->field[i]->config, .row = f->field[i]->row};
            updates[count++].row.message = results[i].message;
        }
    store_finalists(t, updates, count);
}

bool finals_finish(finals *f, turn *t, const run_report *report) {
    if (report->outcome == RUN_DONE) {
        t->notes = report->notes;
        store_round(f, t, report->results);
    } else if (report->outcome != RUN_ABANDONED) {
        kerf_error err = report->error;
        error_prefix(&err, "timing the finalists");
        turn_fail(t, &err, false);
    } else if (!turn_is_ending(t)) {
        turn_note(t, "the budget ended before the finalists were timed again; run the same command "
                     "to finish");
    }
    return report->outcome == RUN_DONE;
}

void finals_crown(turn *t, trial *winner) {
    forget_finals(t);
    winner->row.rank_ms = winner->row.time_ms;
    store_finalists(t, &(trial_update){.config = winner->config, .row = winner->row}, 1);
}
