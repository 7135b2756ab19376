#include "tuner/tune/winners.h"

#include <math.h>

enum { MOST_FOR_OTHER_SIZES = 64, OVERTURNED_BEFORE_FALLBACK = 3 };

static bool needs_checks(const turn *t, const trial *own) {
    bool lacks_sizes = t->space->sizes.count && own->row.reach == DB_REACH_UNTESTED;
    return !own->was_checked && (!own->row.confirmed || own->judged_otherwise || lacks_sizes);
}

static trial *first_pinned(const turn *t, const ranking *ranked) {
    for (size_t i = 0; i < ranked->count; i++)
        if (problem_meets_pins(&t->goal->problem, ranked->items[i]->config))
            return ranked->items[i];
    return NULL;
}

static trial *unchecked_default(turn *t) {
    trial *usual = trials_find(&t->trials, t->opened.default_config);
    return usual && usual->row.status == TRIAL_OK && needs_checks(t, usual) ? usual : NULL;
}

/* The best that has not failed at another size, unless it has passed at them all already. */
static trial *next_for_other_sizes(const winners *w, turn *t, const ranking *ranked) {
    if (t->space->sizes.count == 0 || w->gave_up_on_sizes)
        return NULL;
    for (size_t i = 0; i < ranked->count; i++) {
        trial *own = ranked->items[i];
        if (own->row.reach == DB_REACH_ANY_SIZE && !needs_checks(t, own))
            return NULL;
        if (i < MOST_FOR_OTHER_SIZES && own->row.reach != DB_REACH_EXACT_SIZE &&
            needs_checks(t, own))
            return own;
    }
    return unchecked_default(t);
}

bool winners_start_next(winners *w, turn *t, const ranking *ranked) {
    if (ranked->count == 0 || w->out_of_time || turn_is_ending(t))
        return false;
    trial *next = ranked->items[0], *pinned = first_pinned(t, ranked);
    /* A fault may run through a whole family of quick configurations. Have something to serve. */
    if (w->overturned == OVERTURNED_BEFORE_FALLBACK && unchecked_default(t))
        next = unchecked_default(t);
    if (!needs_checks(t, next) && pinned)
        next = pinned;
    bool only_for_other_sizes = !needs_checks(t, next);
    if (only_for_other_sizes && !(next = next_for_other_sizes(w, t, ranked)))
        return false;
    next->was_checked = true;
    evidence_start(&w->evidence, t, next->config, NULL, only_for_other_sizes, &w->trap);
    return true;
}

void winners_take_evidence(winners *w, turn *t) {
    evidence *v = &w->evidence;
    if (v->failed.count && !v->failed_here && !v->only_for_other_sizes)
        turn_note(t, "the winner is served only at the sizes at which it passed, since it fails %s",
                  v->failure.message);
    w->overturned += v->failed_here;
    w->gave_up_on_sizes |= v->lacks_reference && !v->passed.count && !evidence_has_failure(v);
    evidence_conclude(v);
    w->out_of_time = t->now > t->budget.last_call || (v->cut_short && !evidence_has_failure(v));
}

bool winners_fall_back(winners *w, turn *t, const ranking *ranked) {
    if (w->crowned || !w->overturned || !ranked->count || ranked->items[0]->row.confirmed)
        return false;
    for (size_t i = 1; i < ranked->count; i++)
        if (ranked->items[i]->row.confirmed && !ranked->items[i]->judged_otherwise) {
            finals_crown(t, ranked->items[i]);
            w->crowned = true;
            turn_note(t, "quicker configurations were failing their checks when time ran out, so a "
                         "slower one that passed is served; the same command goes on from there");
            return true;
        }
    return false;
}

static void count_ties(const turn *t, const trial *winner, const ranking *ranked) {
    tune_result *result = t->result;
    result->ties = 0;
    result->ties_with_default = false;
    for (size_t i = 0; i < ranked->count && trial_is_finalist(winner); i++) {
        const trial *own = ranked->items[i];
        if (own == winner || !trial_is_finalist(own) || !finals_are_tied(own, winner))
            continue;
        result->ties++;
        result->ties_with_default |= configs_equal(t->space, own->config, t->opened.default_config);
    }
}

static void list_runners_up(const turn *t, const trial *winner, const ranking *ranked) {
    tune_result *result = t->result;
    result->runner_up_count = 0;
    for (size_t i = 0; i < ranked->count && result->runner_up_count < MOST_RUNNERS_UP; i++) {
        const trial *own = ranked->items[i];
        if (own != winner && own->row.reach != DB_REACH_EXACT_SIZE && turn_allows(t, own->config))
            config_copy(t->space, result->runners_up[result->runner_up_count++], own->config);
    }
}

void winners_report(turn *t, const ranking *ranked) {
    tune_result *result = t->result;
    const trial *winner = first_pinned(t, ranked);
    const trial *usual = trials_find(&t->trials, t->opened.default_config);
    result->has_winner = winner != NULL;
    result->time_ms = winner ? winner->row.time_ms : NAN;
    result->default_ms = usual ? usual->row.time_ms : NAN;
    result->lacks_presets = turn_is_untried(t, t->opened.default_config);
    for (const preset *own = t->space->presets; own < t->space->presets + t->space->preset_count;
         own++)
        result->lacks_presets |=
            turn_is_untried(t, own->config) && problem_prefers(&t->goal->problem, own->config);
    if (!winner)
        return;
    config_copy(t->space, result->winner, winner->config);
    result->reach = winner->row.reach;
    result->confirmed = winner->row.confirmed;
    bool says_nothing = !winner->row.confirmed && !*winner->row.unchecked;
    snprintf(result->verified_range, sizeof result->verified_range, "%s",
             winner->row.verified_range);
    snprintf(result->unchecked, sizeof result->unchecked, "%s",
             says_nothing ? "fresh inputs, repeated runs and other sizes (the run ended first)"
                          : winner->row.unchecked);
    count_ties(t, winner, ranked);
    list_runners_up(t, winner, ranked);
}
