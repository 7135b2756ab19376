/* The test case of each of a winner's checks. */
#include "base/hash.h"
#include "tuner/plan/recipe.h"
#include "tuner/tune/evidence.h"
#include "tuner/tune/probes.h"

#include <math.h>

/* The worker makes every value negative for a signed seed that is a multiple of 4. */
static uint64_t seed_for(const evidence *v) {
    bool is_negative = v->step == STEP_NEGATIVE_INPUTS; /* both of its runs have one seed */
    uint64_t place = (uint64_t)v->step << 32 | (is_negative ? 0 : v->index);
    uint64_t multiple_of_4 = (hash_number(v->turn->settings->seed, place) & 0xFFFFFFFC) + 4;
    return is_negative ? multiple_of_4 : multiple_of_4 + 1;
}

static bool has_expected_values(const turn *t) {
    return t->opened.answer == ANSWER_FORMULA || t->opened.answer == ANSWER_GIVEN;
}

/* Where expected values do not reach, a configuration that met them gives the answer: the default,
 * or else the slowest, which is mostly the plainest. */
static const value_index *find_trusted(const evidence *v) {
    const turn *t = v->turn;
    const trial *usual = trials_find(&t->trials, t->opened.reference_config), *slowest = NULL;
    if (!usual || usual->row.status == TRIAL_OK)
        return t->opened.reference_config;
    for (size_t i = 0; i < t->trials.count; i++) {
        const trial *own = t->trials.items[i];
        if (own->row.status == TRIAL_OK && (!slowest || own->row.time_ms > slowest->row.time_ms))
            slowest = own;
    }
    return slowest ? slowest->config : v->config;
}

static test_case with_fresh_inputs(const evidence *v) {
    const turn *t = v->turn;
    test_case c = t->own_case;
    c.seed = seed_for(v);
    c.against_default = has_expected_values(t);
    if (c.against_default)
        config_copy(t->space, c.reference_config, find_trusted(v));
    return c;
}

static bool at_size(const evidence *v, const problem *sized, test_case *out) {
    const turn *t = v->turn;
    kerf_error ignored;
    bool by_formula = t->opened.answer == ANSWER_FORMULA && !t->opened.has_given_inputs &&
                      v->step != STEP_NEGATIVE_INPUTS;
    *out = by_formula ? t->own_case : with_fresh_inputs(v);
    out->problem = *sized;
    /* A configuration that gives the answer may drop the tail itself, which is no padding. */
    if (out->against_default || t->opened.answer == ANSWER_DEFAULT)
        out->must_be_written = ~t->notes.padded;
    return recipe_is_possible(sized, out->reference_config, &ignored) ||
           recipe_default(sized, out->reference_config, &ignored);
}

static bool make_negative_case(const evidence *v, test_case *out) {
    const problem *tuned = &v->turn->goal->problem;
    problem small;
    if (!v->turn->opened.has_random_inputs || v->signs_fail)
        return false;
    if (v->index == 1 || !probe_small(tuned, v->config, 0, &small) || !at_size(v, &small, out))
        *out = with_fresh_inputs(v);
    out->signed_inputs = true;
    return true;
}

static int64_t longest_wanted(const evidence *v, size_t axis) {
    const size_range *range = v->turn->goal->range;
    int64_t usual = probe_longest_in_suites(v->turn->space, axis);
    return range && range->greatest[axis] > usual ? range->greatest[axis] : usual;
}

static bool covers_the_suites(const evidence *v) {
    const problem *tuned = &v->turn->goal->problem;
    for (size_t axis = 0; axis < tuned->space->sizes.count; axis++)
        if (evidence_span(v, axis).most < longest_wanted(v, axis))
            return false;
    return true;
}

double evidence_growth_end(const evidence *v) {
    const double past_16_bit_indices = 0x1p21;
    const turn *t = v->turn;
    if (probe_bytes(&v->largest) >= past_16_bit_indices && covers_the_suites(v))
        return v->growth_end;
    return fmax(v->growth_end, budget_needed_growth_end(&t->budget, t->now));
}

static bool make_long_axis_case(const evidence *v, test_case *out) {
    const turn *t = v->turn;
    const problem *tuned = &t->goal->problem;
    double share = 1.0 / (double)(t->space->sizes.count + 1); /* the larger sizes get one too */
    double end = t->now + share * (evidence_growth_end(v) - t->now);
    const double always_affordable = 0.25;
    double growth = fmin(fmax(budget_growth(v->largest_seconds, t->now, end), always_affordable),
                         t->opened.largest_bytes / probe_bytes(tuned));
    problem sized;
    return probe_long_axis(tuned, v->config, v->index, longest_wanted(v, v->index), growth,
                           &sized) &&
           at_size(v, &sized, out);
}

static bool make_larger_case(const evidence *v, test_case *out) {
    const turn *t = v->turn;
    const double least_growth = 1.5;
    double growth = fmin(budget_growth(v->largest_seconds, t->now, evidence_growth_end(v)),
                         t->opened.largest_bytes / probe_bytes(&v->largest));
    problem sized;
    return growth >= least_growth && probe_larger(&v->largest, v->config, growth, &sized) &&
           at_size(v, &sized, out);
}

static bool needs_own_inputs(const evidence *v) {
    const trial *own = trials_find(&v->turn->trials, v->config);
    return v->target || !v->turn->opened.has_random_inputs || own->judged_otherwise ||
           !v->turn->notes.stored || evidence_invents_from_given(v);
}

bool evidence_make_case(const evidence *v, test_case *out) {
    const turn *t = v->turn;
    kerf_error ignored;
    problem sized;
    switch (v->step) {
    case STEP_PAST_FAILURES:
        *out = v->target->failures[v->index].on;
        return v->target->failures[v->index].checker == CHECKER_NONE;
    case STEP_LAST_TRAP:
        *out = v->trap->on;
        return v->trap->is_set && v->only_for_other_sizes &&
               recipe_is_possible(&out->problem, v->config, &ignored);
    case STEP_OWN_INPUTS:
        *out = t->own_case;
        return needs_own_inputs(v);
    case STEP_FRESH_INPUTS:
        *out = with_fresh_inputs(v);
        out->signed_inputs = !v->signs_fail;
        return t->opened.has_random_inputs && (v->index == 0 || v->signs_fail);
    case STEP_NEGATIVE_INPUTS: /* at a small size; after a failure at one, at the tuned size */
        return (v->index == 1) == (v->failed.count > 0) && make_negative_case(v, out);
    case STEP_SMALL_SIZES:
        return probe_small(&t->goal->problem, v->config, v->index, &sized) &&
               at_size(v, &sized, out);
    case STEP_LONG_AXES:
        return make_long_axis_case(v, out);
    default:
        return make_larger_case(v, out);
    }
}

size_t evidence_step_length(const evidence *v) {
    const size_t most_larger_sizes = 8, axes = v->turn->space->sizes.count;
    switch (v->step) {
    case STEP_PAST_FAILURES:
        return v->target ? v->target->failure_count : 0;
    case STEP_FRESH_INPUTS:
    case STEP_NEGATIVE_INPUTS:
        return 2;
    case STEP_SMALL_SIZES:
        return probe_small_count(v->turn->space);
    case STEP_LONG_AXES:
        return axes;
    case STEP_LARGER_SIZES:
        return axes ? most_larger_sizes : 0;
    default:
        return 1;
    }
}

test_case evidence_checker_case(const evidence *v, bool at_own_size) {
    const turn *t = v->turn;
    test_case c = t->own_case;
    problem small;
    if (!at_own_size && !t->opened.has_given_inputs &&
        probe_for_checker(&t->goal->problem, v->config, &small))
        c.problem = small;
    c.against_default = true;
    config_copy(t->space, c.reference_config, v->config);
    return c;
}

bool evidence_invents_from_given(const evidence *v) {
    return v->turn->opened.has_given_inputs && v->turn->opened.answer == ANSWER_COMPUTED;
}
