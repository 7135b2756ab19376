/* Finds the default configuration of a problem. */
#include "base/clock.h"
#include "tuner/plan/recipe.h"
#include "tuner/space/walk.h"

#include <math.h>
#include <string.h>

enum { MOST_CHANGES = 3, MOST_TRIES = 200000 };
static const double SEARCH_SECONDS = 1;

typedef struct neighbours {
    problem problem;
    value_index config[MAX_PARAMETERS], best[MAX_PARAMETERS];
    double least_distance, deadline;
    size_t tries;
} neighbours;

static bool check_possible(problem *p, const value_index *config, kerf_error *err) {
    if (!problem_meets_pins(p, config))
        return fail(err, KERF_LAUNCH_FAILED, "a parameter is pinned to another value");
    const expr *broken = problem_broken_constraint(p, config, err);
    if (broken)
        return err->code == KERF_OK
                   ? fail(err, KERF_LAUNCH_FAILED, "it breaks the constraint %s", broken->source)
                   : fail_at(err, "constraints");
    recipe r;
    bool ok = recipe_outline(p, config, &r, err);
    recipe_free(&r);
    return ok;
}

bool recipe_is_possible(const problem *p, const value_index *config, kerf_error *err) {
    problem copy = *p;
    return check_possible(&copy, config, err);
}

static double distance(value a, value b) {
    double x = value_number(a), y = value_number(b);
    return x > 0 && y > 0 ? fabs(log2(x / y)) : 1;
}

/* Tries every way to change `changes` more parameters, from `first` on. */
static void explore(neighbours *n, size_t first, int changes, double so_far) {
    const space *s = n->problem.space;
    kerf_error ignored;
    if (so_far >= n->least_distance || ++n->tries > MOST_TRIES)
        return;
    if (n->tries % 64 == 0 && clock_now() > n->deadline)
        n->tries = MOST_TRIES;
    if (changes == 0 && check_possible(&n->problem, n->config, &ignored)) {
        n->least_distance = so_far;
        memcpy(n->best, n->config, sizeof n->best);
    }
    for (size_t i = first; changes && i < s->parameter_count; i++) {
        const parameter *p = &s->parameters[i];
        value_index own = n->config[i];
        for (size_t j = 0; n->problem.pins[i] == NO_VALUE && j < p->value_count; j++) {
            n->config[i] = (value_index)j;
            if (j != own)
                explore(n, i + 1, changes - 1, so_far + distance(p->values[j], p->values[own]));
        }
        n->config[i] = own;
    }
}

static void explore_nearest_first(neighbours *n) {
    for (int changes = 0; changes <= MOST_CHANGES && isinf(n->least_distance); changes++)
        explore(n, 0, changes, 0);
}

/* `err` holds why the space's own default is refused, which stands if constraints are not why. */
static bool find_any(problem *p, value_index *config, kerf_error *err) {
    walk *w = walk_create(p);
    if (!w)
        return fail_memory(err);
    kerf_error reason = *err;
    rng random = {0};
    bool found = false, any_valid = false;
    double deadline = clock_now() + SEARCH_SECONDS / 2;
    while (!found && clock_now() < deadline && walk_next(w, deadline, config)) {
        any_valid = true;
        found = check_possible(p, config, &reason);
    }
    deadline = clock_now() + SEARCH_SECONDS / 2;
    while (!found && !walk_ended(w) && clock_now() < deadline && walk_sample(w, &random, config)) {
        any_valid = true;
        found = check_possible(p, config, &reason);
    }
    if (!any_valid)
        walk_explain_empty(w, err);
    else if (!found)
        error_set(err, KERF_BAD_INPUT,
                  "%s: no configuration can run on %s at this size; for example, %s",
                  p->space->origin, p->device.name, reason.message);
    walk_destroy(w);
    return found;
}

static void apply_pins(const problem *p, const value_index *from, value_index *config) {
    for (size_t i = 0; i < p->space->parameter_count; i++)
        config[i] = p->pins[i] == NO_VALUE ? from[i] : p->pins[i];
}

/* The space's default if the device prefers it. Else the first preset that it prefers, and of those
 * the first that is possible. */
static void find_start(problem *p, value_index *config) {
    const space *s = p->space;
    kerf_error ignored;
    apply_pins(p, s->default_config, config);
    if (problem_prefers(p, config))
        return;
    for (const preset *own = s->presets; own < s->presets + s->preset_count; own++) {
        value_index pinned[MAX_PARAMETERS];
        apply_pins(p, own->config, pinned);
        if (!problem_prefers(p, pinned))
            continue;
        bool is_possible = check_possible(p, pinned, &ignored);
        if (is_possible || !problem_prefers(p, config))
            memcpy(config, pinned, s->parameter_count * sizeof *config);
        if (is_possible)
            return;
    }
}

bool recipe_default(const problem *p, value_index *config, kerf_error *err) {
    const space *s = p->space;
    neighbours n = {
        .problem = *p, .least_distance = INFINITY, .deadline = clock_now() + SEARCH_SECONDS};
    find_start(&n.problem, n.config);
    memcpy(config, n.config, s->parameter_count * sizeof *config);
    if (check_possible(&n.problem, config, err))
        return true;
    if (err->code != KERF_LAUNCH_FAILED)
        return fail_at(err, "%s", s->origin);
    explore_nearest_first(&n);
    /* Pins may rule out all that is near a preset. */
    apply_pins(p, s->default_config, n.config);
    if (memcmp(n.config, config, s->parameter_count * sizeof *config) != 0)
        explore_nearest_first(&n);
    memcpy(config, n.best, s->parameter_count * sizeof *config);
    return !isinf(n.least_distance) || find_any(&n.problem, config, err);
}
