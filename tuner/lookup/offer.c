#include "tuner/lookup/offer.h"

#include "tuner/space/config.h"

#include <string.h>

/* A trial, as a candidate for what is asked. */
typedef struct candidate {
    const question *asked;
    const tuned_problem *source;
    passed_config *passed;
    kerf_standing standing;
} candidate;

static kerf_standing standing_of(const tuned_problem *source, const passed_config *passed) {
    return source->standing == KERF_CURRENT && !passed->holds ? KERF_STALE : source->standing;
}

/* Sizes are JSON objects with no others inside them, so a match of the text is a match of one. */
static bool passed_at(const candidate *c, const char *size) {
    return size && (strcmp(size, c->source->size) == 0 || strstr(c->passed->passed_sizes, size));
}

static bool is_borrowed(const candidate *c) {
    return !model_same(c->source->device, &c->asked->problem.device) ||
           c->passed->carried == DB_CARRIED_ELSEWHERE;
}

/* With `any_basis`, for the vetoes of a stale result's own time. */
static bool failures_allow(const candidate *c, const known_failures *failures, bool any_basis) {
    for (size_t i = 0; i < failures->count; i++) {
        const known_failure *failure = &failures->items[i];
        if (!failure->holds && !any_basis)
            continue;
        if (failure->also_passed || passed_at(c, failure->size) || !passed_at(c, c->asked->size))
            return false;
    }
    return true;
}

static bool vetoes_allow(const candidate *c, bool *out, kerf_error *err) {
    stored_results *results = c->asked->results;
    const char *constants = c->asked->constants, *json = c->passed->json;
    const device_model *device = is_borrowed(c) ? NULL : c->source->device;
    const known_failures *now, *then;
    if (!stored_failures(results, results->space->fingerprint.string, device, constants, json, &now,
                         err))
        return false;
    *out = failures_allow(c, now, false);
    if (!*out || c->standing != KERF_STALE)
        return true;
    if (!stored_failures(results, c->source->fingerprint, device, constants, json, &then, err))
        return false;
    *out = failures_allow(c, then, true);
    return true;
}

static bool is_verified_here(const candidate *c) {
    const passed_config *passed = c->passed;
    const char *driver = c->asked->driver;
    if (c->standing != KERF_CURRENT || is_borrowed(c) ||
        (driver && *passed->driver && strcmp(driver, passed->driver) != 0))
        return false;
    return passed_at(c, c->asked->size) ||
           (c->asked->size && size_range_holds(passed->verified_range, &c->asked->problem));
}

/* Sets out->passed if it is valid for what is asked. False only for want of memory. */
static bool try_to_outline(const candidate *c, offer *out, kerf_error *err) {
    problem p = c->asked->problem;
    const value_index *config = c->passed->config;
    kerf_error why = {0};
    if (problem_meets_pins(&p, config) && !problem_broken_constraint(&p, config, &why) &&
        (c->asked->size || problem_allows_any_size(&p, config)) &&
        recipe_outline(&p, config, &out->outline, &why)) {
        out->passed = c->passed;
        out->verified_here = is_verified_here(c);
        return true;
    }
    recipe_free(&out->outline);
    return why.code != KERF_NO_MEMORY || fail_memory(err);
}

static bool consider(const candidate *c, offer *out, kerf_error *err) {
    passed_config *passed = c->passed;
    out->met_other_basis |= !passed->holds;
    /* An imported result was never verified, at any size. */
    bool reaches = passed->any_size || c->standing == KERF_IMPORTED || passed_at(c, c->asked->size);
    if (standing_of(c->source, passed) != c->standing || !reaches)
        return true;
    if (!passed->was_read && !config_read_json(c->asked->problem.space, passed->json,
                                               passed->config, &passed->is_listed, err))
        return false;
    passed->was_read = true;
    bool allowed = false;
    if (passed->is_listed && !vetoes_allow(c, &allowed, err))
        return false;
    return !allowed || try_to_outline(c, out, err);
}

static bool consider_each(candidate c, const passed_configs *list, offer *out, kerf_error *err) {
    for (size_t i = 0; !out->passed && i < list->count; i++) {
        c.passed = list->items[i];
        if (!consider(&c, out, err))
            return false;
    }
    return true;
}

bool offer_find(const question *asked, tuned_problem *source, kerf_standing standing, offer *out,
                kerf_error *err) {
    *out = (offer){0};
    candidate c = {.asked = asked, .source = source, .standing = standing};
    bool own_size = asked->size && size_distance(&asked->problem, source->sizes) == 0;
    if (!own_size && standing != KERF_IMPORTED)
        return stored_far_reaching(asked->results, source, err) &&
               consider_each(c, &source->far_reaching, out, err);
    for (list_extent extent = LIST_FINALISTS; !out->passed && extent <= LIST_WHOLE; extent++)
        if (!stored_ranking(asked->results, source, extent, err) ||
            !consider_each(c, &source->ranking, out, err))
            return false;
    return true;
}

bool offer_choice(const question *asked, tuned_problem *source, const rule_choice *wanted,
                  offer *out, kerf_error *err) {
    *out = (offer){0};
    if (!stored_far_reaching(asked->results, source, err))
        return false;
    for (size_t i = 0; i < source->far_reaching.count; i++) {
        passed_config *passed = source->far_reaching.items[i];
        if (strcmp(passed->json, wanted->config) == 0 && passed->any_size &&
            size_range_holds(passed->verified_range, &asked->problem))
            return consider(&(candidate){asked, source, passed, KERF_CURRENT}, out, err);
    }
    return true;
}

/* ---- The default ---- */

static bool has_own_pass(const question *asked, const char *config, bool *out, kerf_error *err) {
    tuned_problems *own;
    *out = false;
    if (!stored_problems(asked->results, asked->constants, &asked->problem.device, NULL, &own, err))
        return false;
    for (size_t i = 0; !*out && i < own->count; i++) {
        tuned_problem *source = own->items[i];
        if (source->standing != KERF_CURRENT)
            continue;
        if (!stored_ranking(asked->results, source, LIST_WHOLE, err))
            return false;
        for (size_t j = 0; j < source->ranking.count; j++) {
            const passed_config *passed = source->ranking.items[j];
            *out |= passed->holds && strcmp(passed->json, config) == 0;
        }
    }
    return true;
}

static bool find_failure(const question *asked, const char *config, const char **out,
                         kerf_error *err) {
    const device_model *device = &asked->problem.device;
    const known_failures *failures;
    const char *elsewhere = NULL;
    if (!stored_failures(asked->results, asked->problem.space->fingerprint.string, NULL,
                         asked->constants, config, &failures, err))
        return false;
    for (size_t i = 0; !*out && i < failures->count; i++) {
        const known_failure *failure = &failures->items[i];
        if (failure->holds && model_same(failure->device, device))
            *out = failure->description;
        else if (failure->holds && device_may_stand_in(device, failure->device))
            elsewhere = failure->description;
    }
    if (*out || !elsewhere)
        return true;
    bool passed_here;
    if (!has_own_pass(asked, config, &passed_here, err))
        return false;
    *out = passed_here ? NULL : elsewhere;
    return true;
}

bool offer_find_failure(const question *asked, const value_index *config, const char **out,
                        kerf_error *err) {
    text json = {0};
    config_write_json(asked->problem.space, config, &json);
    *out = NULL;
    bool ok = (!json.failed || fail_memory(err)) && find_failure(asked, json.data, out, err);
    text_free(&json);
    return ok;
}
