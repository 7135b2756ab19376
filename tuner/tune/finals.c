/* Times the best few again, side by side, and so picks the winner. */
#include "base/clock.h"
#include "tuner/tune/task.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FINALISTS = 8, MOST_ROUNDS = 4 };

typedef struct field {
    entry *entries[MAX_CONFIGS];
    size_t count;
    const entry *incumbent, *usual;
} field;

double task_finals_seconds(const task *t, double best_ms) {
    double turn_s = t->deadline - t->crew->options->started_at;
    double rounds_s = isfinite(best_ms) ? 6e-3 * FINALISTS * best_ms : 0;
    return fmin(fmin(0.3 + rounds_s, 0.25 * turn_s), 30) +
           (t->goal->problem.device.is_cpu ? 0.2 : 0);
}

static bool is_finalist(const entry *e) {
    return !isnan(e->trial.rank_ms);
}

/* Not if one race, under today's conditions, came after every other result. Merged shards each
 * bring the finalists of their own race. */
static bool needs_finals(const task *t, entry *const *ranking, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const entry *e = ranking[i];
        double raced_at = ranking[0]->trial.measured_at;
        if (is_finalist(e) ? e->judged_otherwise || e->trial.measured_at != raced_at
                           : i == 0 || e->trial.measured_at > raced_at)
            return true;
    }
    return count && t->ledger.lost_a_finalist;
}

static void enter(field *f, entry *e) {
    for (size_t i = 0; i < f->count; i++)
        if (f->entries[i] == e)
            return;
    if (e && e->trial.status == TRIAL_OK && f->count < MAX_CONFIGS)
        f->entries[f->count++] = e;
}

static int fastest_first(const void *a, const void *b) {
    double x = (*(entry *const *)a)->trial.time_ms, y = (*(entry *const *)b)->trial.time_ms;
    return (x > y) - (x < y);
}

static field choose_field(task *t, entry **ranking, size_t count) {
    const problem *p = &t->goal->problem;
    problem bound = *p;
    kerf_error ignored;
    size_t valid = 0;
    for (size_t i = 0; i < count; i++)
        if (!problem_broken_constraint(&bound, ranking[i]->config, &ignored))
            ranking[valid++] = ranking[i];
    field f = {.incumbent = valid && is_finalist(ranking[0]) ? ranking[0] : NULL};
    enter(&f, (entry *)f.incumbent);
    enter(&f, ledger_find(&t->ledger, t->default_config));
    f.usual = ledger_find(&t->ledger, t->default_config);
    qsort(ranking, valid, sizeof *ranking, fastest_first);
    double within = p->device.is_cpu ? 2 : 1.25, best_pinned = INFINITY;
    for (size_t i = 0, pinned = 0; i < valid && pinned < FINALISTS; i++) {
        double ms = ranking[i]->trial.time_ms;
        bool meets_pins = problem_meets_pins(p, ranking[i]->config);
        best_pinned = meets_pins ? fmin(best_pinned, ms) : best_pinned;
        if (i == 0 || (meets_pins && ms <= within * best_pinned))
            enter(&f, ranking[i]);
        pinned += meets_pins;
    }
    return f;
}

/* Changing the winner for a difference within noise would only unsettle applications. */
static void keep_incumbent_within_noise(const field *f) {
    entry *incumbent = (entry *)f->incumbent;
    const entry *best = NULL;
    for (size_t i = 0; i < f->count; i++)
        if (is_finalist(f->entries[i]) &&
            (!best || f->entries[i]->trial.time_ms < best->trial.time_ms))
            best = f->entries[i];
    if (!incumbent || !best || !is_finalist(incumbent) ||
        (f->usual && f->usual->trial.time_ms < incumbent->trial.time_ms))
        return;
    double least = best->trial.time_ms,
           spread = fmax(best->trial.spread_ms, incumbent->trial.spread_ms);
    if (incumbent->trial.time_ms - least <= fmin(0.02 * least, fmax(0.005 * least, spread / 2)))
        incumbent->trial.rank_ms = nextafter(least, 0);
}

static bool store_race(task *t, const field *f, const measurement *results, kerf_error *err) {
    ledger *l = &t->ledger;
    for (size_t i = 0; i < l->count; i++)
        l->entries[i]->trial.rank_ms = NAN;
    double now = clock_unix();
    for (size_t i = 0; i < f->count; i++) {
        entry *e = f->entries[i];
        if (results[i].transient) /* its earlier result stands */
            continue;
        if (results[i].status != TRIAL_OK) {
            task_note(t, "a finalist that passed before is now %s: %s",
                      TRIAL_STATUS_NAMES[results[i].status], results[i].message);
            t->result->trials[TRIAL_OK] -= e->counted;
            t->result->trials[results[i].status] += e->counted;
        }
        ledger_record(l, e->config, &results[i], 0);
        e->trial.rank_ms = e->trial.time_ms;
        e->trial.measured_at = now;
    }
    keep_incumbent_within_noise(f);
    for (size_t i = 0; i < f->count; i++)
        if (!results[i].transient)
            ledger_queue(l, f->entries[i], results[i].message);
    l->lost_a_finalist = false;
    return task_commit(t, true, err);
}

/* A race can show that its entrants were screened too kindly, or are wrong after all. */
static bool has_challenger(const task *t, entry *const *ranking, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!is_finalist(ranking[i]))
            return i == 0 || (ranking[i]->trial.time_ms < ranking[0]->trial.time_ms &&
                              clock_now() < t->deadline);
    return false;
}

/* About a hundred samples in all. A long kernel is steady, and needs only a few of each configuration. */
static double race_seconds(const task *t, const field *f) {
    double run_s = 1e-3 * f->entries[f->count - 1]->trial.time_ms;
    double least_s = t->goal->problem.device.is_cpu ? 0.25 : 0.08;
    return fmin(least_s + fmin(100 * run_s, 2 + 5 * run_s * (double)f->count),
                0.5 * (t->deadline - clock_now()));
}

bool task_run_finals(task *t, kerf_error *err) {
    for (int round = 0; round < MOST_ROUNDS; round++) {
        size_t count;
        entry **ranking = ledger_ranking(&t->ledger, &count);
        bool needed = round ? has_challenger(t, ranking, count) : needs_finals(t, ranking, count);
        field f = needed ? choose_field(t, ranking, count) : (field){0};
        free(ranking);
        if (f.count == 0)
            return true;
        measure_request request = {
            .mode = MEASURE_RACE, .count = f.count, .seconds = race_seconds(t, &f)};
        for (size_t i = 0; i < f.count; i++)
            memcpy(request.configs[i], f.entries[i]->config,
                   t->ledger.space->parameter_count * sizeof(value_index));
        measurement results[MAX_CONFIGS];
        run_result result = task_measure(t, &request, results, err);
        if (result == RUN_ABANDONED && !task_is_cancelled(t))
            task_note(
                t,
                "the budget ended before the finalists were timed again; run the same command to finish");
        if (result != RUN_DONE)
            return result == RUN_ABANDONED || fail_at(err, "timing the finalists");
        if (!store_race(t, &f, results, err))
            return false;
    }
    return true;
}
