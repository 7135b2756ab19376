#include "tuner/tune/survey.h"

#include "tuner/plan/recipe.h"
#include "tuner/space/config.h"

#include <math.h>
#include <string.h>

enum { SIZES_BEFORE_DOUBT = 24, DRAWS_FOR_DOUBT = 12, MOST_DRAWS = 100 * MAX_SURVEYED_SIZES };

static const value_index *config_of(const survey *s, size_t index) {
    return s->portfolio.candidates[index].config;
}

/* ---- Which size is next ---- */

/* Most are even in doublings. The rest are even in length, and so large and slow. Half are aligned.
 */
static void draw_lengths(survey *s, int64_t *lengths) {
    const size_range *range = s->turn->goal->range;
    bool in_doublings = rng_below(&s->random, 4) > 0, is_aligned = rng_next(&s->random) & 1;
    for (size_t axis = 0; axis < s->turn->space->sizes.count; axis++) {
        double least = (double)range->least[axis], most = (double)range->greatest[axis] + 1;
        double unit = rng_unit(&s->random);
        int64_t length = (int64_t)(in_doublings ? least * pow(most / least, unit)
                                                : least + unit * (most - least));
        int64_t aligned = length - length % (4 << rng_below(&s->random, 5));
        lengths[axis] = is_aligned && aligned >= range->least[axis] ? aligned : length;
    }
}

static void fit_half(const survey *s, size_t half, size_rule *out) {
    surveyed_size own[MAX_SURVEYED_SIZES / 2];
    fit_input given = {own, 0, s->turn->space->sizes.count, s->portfolio.count};
    for (size_t i = half; i < s->portfolio.size_count; i += 2)
        own[given.count++] = s->portfolio.sizes[i];
    rule_fit(&given, RULE_QUICK, out);
}

/* Every other one is where two rules, each fitted to half of the times so far, disagree. */
static void choose_lengths(survey *s, int64_t *lengths) {
    size_t axes = s->turn->space->sizes.count;
    draw_lengths(s, lengths);
    if (!s->portfolio.is_settled || s->portfolio.size_count < SIZES_BEFORE_DOUBT ||
        s->portfolio.size_count / 2 % 2)
        return;
    size_rule halves[2];
    fit_half(s, 0, &halves[0]);
    fit_half(s, 1, &halves[1]);
    for (int i = 0; i < DRAWS_FOR_DOUBT && rule_choose(&halves[0], lengths, axes) ==
                                               rule_choose(&halves[1], lengths, axes);
         i++)
        draw_lengths(s, lengths);
}

/* False if the space rules the size out, or there is nothing to choose among. */
static bool make_case(survey *s, const int64_t *lengths) {
    const turn *t = s->turn;
    kerf_error ignored;
    s->on = t->own_case;
    problem *sized = &s->on.problem;
    memset(sized->pins, 0xFF, sizeof sized->pins);
    for (size_t axis = 0; axis < t->space->sizes.count; axis++)
        sized->slots[SLOT_SIZES + axis] = value_int(lengths[axis]);
    if (!problem_finish(sized, &ignored) ||
        !recipe_default(sized, s->on.reference_config, &ignored))
        return false;
    s->on.against_default = true; /* a reference on the host would take most of the time */
    s->raced_count = 0;
    for (size_t i = 0; i < s->portfolio.count; i++)
        if (!s->portfolio.candidates[i].has_failed &&
            size_range_holds(&s->portfolio.candidates[i].verified, sized) &&
            recipe_is_possible(sized, config_of(s, i), &ignored))
            s->raced[s->raced_count++] = i;
    return s->raced_count > 0;
}

static void race(survey *s) {
    const double seconds_each = 0.00125;
    measure_request request = {.mode = MEASURE_RACE,
                               .count = s->raced_count,
                               .seconds =
                                   seconds_each * fmax((double)s->raced_count, MAX_RULE_CHOICES)};
    for (size_t i = 0; i < s->raced_count; i++)
        config_copy(s->turn->space, request.configs[i], config_of(s, s->raced[i]));
    s->ticket =
        turn_run(s->turn, (run_order){.kind = RUN_MEASURE, .on = &s->on, .request = &request});
}

static bool wants_more(const survey *s) {
    const turn *t = s->turn;
    size_t most = s->portfolio.is_settled ? MAX_SURVEYED_SIZES : MAX_SURVEYED_SIZES / 2;
    double end = s->portfolio.is_settled ? t->budget.deadline : s->sifting_end;
    return s->portfolio.count > 1 && s->portfolio.size_count < most && s->draws < MOST_DRAWS &&
           s->portfolio.size_count < t->settings->trial_limit && t->now < end && !turn_is_ending(t);
}

static void race_next(survey *s) {
    for (; !s->ticket && wants_more(s); s->draws++) {
        int64_t lengths[MAX_SIZES];
        choose_lengths(s, lengths);
        if (make_case(s, lengths))
            race(s);
    }
}

/* Races all candidates, has a few chosen, and races those. */
static void go_on(survey *s) {
    race_next(s);
    if (!s->ticket && !s->portfolio.is_settled)
        portfolio_choose(&s->portfolio, s->checks_end);
    if (s->portfolio.is_settled)
        race_next(s);
}

void survey_start(survey *s, turn *t, const goal *goals) {
    *s = (survey){.turn = t,
                  .random = {t->settings->seed},
                  .sifting_end = budget_sifting_end(&t->budget, t->now),
                  .checks_end = budget_survey_checks_end(&t->budget, t->now)};
    portfolio_gather(&s->portfolio, t, goals, s->sifting_end - t->now);
    go_on(s);
}

/* ---- Results ---- */

static bool is_fault(const measurement *m) {
    return !m->transient && !m->near_miss &&
           (m->status == TRIAL_WRONG || m->status == TRIAL_CRASHED);
}

static void veto(survey *s, size_t index, const measurement *m) {
    turn *t = s->turn;
    text where = {0};
    problem_describe(&s->on.problem, &where);
    measurement located =
        measurement_failure(m->status, "at %s: %s", text_string(&where), m->message);
    text_free(&where);
    range_candidate *which = &s->portfolio.candidates[index];
    portfolio_rule_out(&s->portfolio, which);
    turn_act(t, (action){.kind = ACTION_VETO,
                         .veto = {config_of(s, index), &s->on, CHECKER_NONE, &located}});
    if (which->source && which->config == which->source->result.winner)
        turn_note(
            t, "the winner of %s is served only at the sizes at which it passed, since it fails %s",
            which->source->label, located.message);
}

static void take_times(survey *s, const measurement *results) {
    surveyed_size *own = &s->portfolio.sizes[s->portfolio.size_count++];
    for (size_t axis = 0; axis < s->turn->space->sizes.count; axis++)
        own->lengths[axis] = problem_size(&s->on.problem, axis);
    for (size_t i = 0; i < MAX_RANGE_CANDIDATES; i++)
        own->time_ms[i] = NAN;
    for (size_t i = 0; i < s->raced_count; i++)
        if (results[i].status == TRIAL_OK && !results[i].transient)
            own->time_ms[s->raced[i]] = results[i].time_ms;
        else if (is_fault(&results[i]))
            veto(s, s->raced[i], &results[i]);
}

static void take_race(survey *s, const event *e) {
    s->ticket = 0;
    bool has_fault = false;
    for (size_t i = 0; e->ran->outcome == RUN_DONE && i < s->raced_count; i++)
        has_fault |= is_fault(&e->ran->results[i]);
    /* The default may be the one that is wrong, so the space's own reference decides. */
    if (has_fault && s->on.against_default && s->turn->opened.answer != ANSWER_DEFAULT) {
        s->on.against_default = false;
        race(s);
    } else if (e->ran->outcome == RUN_DONE) {
        take_times(s, e->ran->results);
    } else {
        s->draws += MOST_DRAWS / 8; /* a size that cannot be set up may cost a worker */
    }
}

void survey_handle(survey *s, const event *e) {
    if (s->portfolio.in_check)
        portfolio_handle(&s->portfolio, e);
    else if (e->kind == EVENT_RAN && e->ticket == s->ticket)
        take_race(s, e);
    if (!s->portfolio.in_check)
        go_on(s);
}

bool survey_is_done(const survey *s) {
    return !s->ticket && s->portfolio.is_settled;
}

static rule_choice choice_of(survey *s, size_t index) {
    turn *t = s->turn;
    text size = {0}, config = {0};
    problem_write_size(&s->portfolio.candidates[index].source->problem, &size);
    config_write_json(t->space, config_of(s, index), &config);
    return (rule_choice){turn_check(t, text_finish(&size, &t->memory)),
                         turn_check(t, text_finish(&config, &t->memory))};
}

/* A narrow range has its few sizes drawn again and again. */
static size_t count_distinct_sizes(const survey *s) {
    const surveyed_size *sizes = s->portfolio.sizes;
    size_t distinct = 0;
    for (size_t i = 0; i < s->portfolio.size_count; i++) {
        size_t first = 0;
        while (memcmp(sizes[first].lengths, sizes[i].lengths, sizeof sizes->lengths) != 0)
            first++;
        distinct += first == i;
    }
    return distinct;
}

void survey_conclude(survey *s) {
    enum { LEAST_SIZES = 8 };
    turn *t = s->turn;
    size_t wanted = t->settings->trial_limit < LEAST_SIZES ? t->settings->trial_limit : LEAST_SIZES;
    if (s->portfolio.count == 0 ||
        (s->portfolio.count > 1 && (s->portfolio.size_count < wanted || wanted == 0))) {
        if (!turn_is_ending(t))
            turn_note(t, "the range got no rule, since %s; its sizes get the nearest one's winner",
                      s->portfolio.count ? "too few of its sizes were timed"
                                         : "no winner is verified for other sizes");
        return;
    }
    size_rule rule = {.range = *t->goal->range, .choice_count = s->portfolio.count};
    for (size_t i = 0; i < s->portfolio.count; i++)
        rule.choices[i] = choice_of(s, i);
    fit_input given = portfolio_times(&s->portfolio);
    rule_fit(&given, RULE_CROSS_VALIDATED, &rule);
    t->result->surveyed_sizes = count_distinct_sizes(s);
    if (!t->failed)
        turn_act(t, (action){.kind = ACTION_STORE_RULE, .rule = &rule});
}
