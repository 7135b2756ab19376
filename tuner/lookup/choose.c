#include "tuner/lookup/choose.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct contender {
    tuned_problem *source;
    bool same_device, in_range;
    double distance;
} contender;

static bool goes_before(const problem *p, const contender *a, const contender *b) {
    if (a->same_device != b->same_device)
        return a->same_device;
    if (!a->same_device && a->source->device != b->source->device)
        return device_is_closer(&p->device, a->source->device, b->source->device);
    if (a->in_range != b->in_range)
        return a->in_range;
    if (fabs(a->distance - b->distance) > 1e-9)
        return a->distance < b->distance;
    for (size_t i = 0; i < p->space->sizes.count; i++)
        if (a->source->sizes[i] != b->source->sizes[i])
            return a->source->sizes[i] > b->source->sizes[i];
    return a->source->id > b->source->id;
}

/* A current problem may hold stale trials: those of another basis. */
static size_t gather(const problem *p, const tuned_problems *stored, kerf_standing standing,
                     contender *out) {
    size_t count = 0;
    for (size_t i = 0; i < stored->count; i++) {
        tuned_problem *source = stored->items[i];
        bool imported = source->standing == KERF_IMPORTED;
        if (imported != (standing == KERF_IMPORTED) || source->standing > standing ||
            (!imported && !device_may_stand_in(&p->device, source->device)))
            continue;
        double distance = size_distance(p, source->sizes);
        out[count++] =
            (contender){.source = source,
                        .same_device = imported ? strcmp(source->device->name, p->device.name) == 0
                                                : model_same(source->device, &p->device),
                        .in_range = distance == 0 || size_range_holds(source->range, p),
                        .distance = distance};
    }
    return count;
}

static void accept(const contender *best, kerf_standing standing, const offer *offered,
                   choice *out) {
    out->match = best->distance == 0 ? KERF_MATCH_EXACT : KERF_MATCH_NEAREST_SIZE;
    if (!best->same_device)
        out->match = KERF_MATCH_OTHER_DEVICE;
    out->standing = standing;
    out->source = best->source;
    out->passed = offered->passed;
    out->verified_here = offered->verified_here;
    out->outline = offered->outline;
    memcpy(out->config, offered->passed->config, sizeof out->config);
}

static contender take_best(const problem *p, contender *contenders, size_t *count) {
    contender *best = contenders;
    for (contender *other = contenders + 1; other < contenders + *count; other++)
        best = goes_before(p, other, best) ? other : best;
    contender taken = *best;
    *best = contenders[--*count];
    return taken;
}

static bool ask_rule(const question *asked, const tuned_problems *stored, contender nearest,
                     choice *out, kerf_error *err) {
    const problem *p = &asked->problem;
    const size_rule *rule;
    if (!stored_rule(asked->results, nearest.source->device, asked->constants, &rule, err))
        return false;
    if (!rule || !size_range_holds(&rule->range, p))
        return true;
    int64_t lengths[MAX_SIZES];
    for (size_t axis = 0; axis < p->space->sizes.count; axis++)
        lengths[axis] = problem_size(p, axis);
    const rule_choice *wanted = &rule->choices[rule_choose(rule, lengths, p->space->sizes.count)];
    offer offered = {0};
    nearest.source = stored_find_choice(stored, nearest.source->device, wanted);
    if (nearest.source && !offer_choice(asked, nearest.source, wanted, &offered, err))
        return false;
    if ((out->by_rule = offered.passed))
        accept(&nearest, KERF_CURRENT, &offered, out);
    return true;
}

static bool ask_in_order(const question *asked, const tuned_problems *stored,
                         kerf_standing standing, choice *out, kerf_error *err) {
    contender *contenders = malloc((stored->count + 1) * sizeof *contenders);
    if (!contenders)
        return fail_memory(err);
    size_t count = gather(&asked->problem, stored, standing, contenders);
    bool ok = true;
    while (ok && !out->passed && count > 0) {
        contender best = take_best(&asked->problem, contenders, &count);
        if (standing == KERF_CURRENT && best.distance > 0)
            ok = ask_rule(asked, stored, best, out, err);
        if (!ok || out->passed)
            break;
        offer offered;
        ok = offer_find(asked, best.source, standing, &offered, err);
        if (offered.passed)
            accept(&best, standing, &offered, out);
        out->has_stale |= offered.met_other_basis;
        out->has_refused |= best.source->has_winner && !offered.met_other_basis;
    }
    free(contenders);
    return ok;
}

static bool ask_own_device(const question *asked, const char *size, choice *out, kerf_error *err) {
    tuned_problems *stored;
    return stored_problems(asked->results, asked->constants, &asked->problem.device, size, &stored,
                           err) &&
           ask_in_order(asked, stored, KERF_CURRENT, out, err);
}

static bool ask_every_device(const question *asked, kerf_standing last, choice *out,
                             kerf_error *err) {
    tuned_problems *stored;
    if (!stored_problems(asked->results, asked->constants, NULL, NULL, &stored, err))
        return false;
    for (kerf_standing standing = KERF_CURRENT; !out->passed && standing <= last; standing++)
        if (!ask_in_order(asked, stored, standing, out, err))
            return false;
    if (out->passed)
        return true;
    for (size_t i = 0; i < stored->count; i++)
        out->has_stale |= stored->items[i]->standing == KERF_STALE && stored->items[i]->has_winner;
    if (!stored_other_constants(asked->results, asked->constants, stored, err))
        return false;
    out->has_other_constants = stored->other_constants;
    return true;
}

/* The device's own results come first, and usually answer, so the rest need not be read. Many
 * programs ask once, for a size that was tuned, so the first lookup starts with that size alone. */
static bool ask_stored(const question *asked, choice_scope scope, choice *out, kerf_error *err) {
    bool is_first = !asked->results->has_answered;
    asked->results->has_answered = true;
    kerf_standing last = scope == CHOOSE_WITH_HINTS ? KERF_IMPORTED : KERF_CURRENT;
    return (!is_first || ask_own_device(asked, asked->size, out, err)) &&
           (out->passed || ask_own_device(asked, NULL, out, err)) &&
           (out->passed || ask_every_device(asked, last, out, err));
}

static bool take_default(const question *asked, choice *out, kerf_error *err) {
    return recipe_default(&asked->problem, out->config, err) &&
           recipe_outline(&asked->problem, out->config, &out->outline, err) &&
           offer_find_failure(asked, out->config, &out->failure, err);
}

bool choose(stored_results *results, const problem *p, const char *driver, choice_scope scope,
            choice *out, kerf_error *err) {
    *out = (choice){.match = KERF_MATCH_DEFAULT};
    text constants = {0}, size = {0};
    problem_write_constants(p, &constants);
    problem_write_size(p, &size);
    question asked = {results, *p, constants.data, size.data, driver};
    bool ok = ((!constants.failed && !size.failed) || fail_memory(err)) &&
              (scope == CHOOSE_DEFAULT || ask_stored(&asked, scope, out, err)) &&
              (out->passed || take_default(&asked, out, err));
    text_free(&constants);
    text_free(&size);
    return ok;
}

static bool enter_race(const question *asked, const passed_config *passed, race_field *out,
                       kerf_error *err) {
    const space *s = asked->problem.space;
    const known_failures *failures;
    if (!passed || !passed->any_size || !size_range_holds(passed->verified_range, &asked->problem))
        return true;
    if (!stored_failures(asked->results, s->fingerprint.string, NULL, asked->constants,
                         passed->json, &failures, err))
        return false;
    bool may_enter = failures->count == 0 && out->count < MAX_RACED;
    for (size_t i = 0; i < out->count; i++)
        may_enter &=
            memcmp(out->configs[i], passed->config, s->parameter_count * sizeof(value_index)) != 0;
    if (may_enter)
        memcpy(out->configs[out->count++], passed->config, sizeof passed->config);
    return true;
}

static bool enter_rule_choices(const question *asked, const tuned_problems *stored,
                               const device_model *device, race_field *out, kerf_error *err) {
    const size_rule *rule;
    bool ok = stored_rule(asked->results, device, asked->constants, &rule, err);
    for (size_t i = 0; ok && rule && i < rule->choice_count; i++) {
        tuned_problem *source = stored_find_choice(stored, device, &rule->choices[i]);
        offer offered = {0};
        ok = !source || (offer_choice(asked, source, &rule->choices[i], &offered, err) &&
                         enter_race(asked, offered.passed, out, err));
        recipe_free(&offered.outline);
    }
    return ok;
}

static bool enter_winners(const question *asked, race_field *out, kerf_error *err) {
    tuned_problems *stored;
    if (!stored_problems(asked->results, asked->constants, NULL, NULL, &stored, err))
        return false;
    contender *contenders = malloc((stored->count + 1) * sizeof *contenders);
    if (!contenders)
        return fail_memory(err);
    size_t count = gather(&asked->problem, stored, KERF_CURRENT, contenders);
    bool ok = true, has_seen_own = false;
    while (ok && count > 0 && out->count < MAX_RACED) {
        tuned_problem *source = take_best(&asked->problem, contenders, &count).source;
        offer offered = {0};
        /* Those of this device's rule were chosen to suit every size between them. */
        bool is_first_own = !has_seen_own && model_same(source->device, &asked->problem.device);
        has_seen_own |= is_first_own;
        ok = (!is_first_own || enter_rule_choices(asked, stored, source->device, out, err)) &&
             offer_find(asked, source, KERF_CURRENT, &offered, err) &&
             enter_race(asked, offered.passed, out, err);
        recipe_free(&offered.outline);
    }
    free(contenders);
    return ok;
}

bool choose_to_race(stored_results *results, const problem *p, race_field *out, kerf_error *err) {
    text constants = {0}, size = {0};
    problem_write_constants(p, &constants);
    problem_write_size(p, &size);
    question asked = {results, *p, constants.data, size.data, NULL};
    choice served = {0};
    *out = (race_field){0};
    bool ok = ((!constants.failed && !size.failed) || fail_memory(err)) &&
              ask_stored(&asked, CHOOSE_CURRENT, &served, err) &&
              enter_race(&asked, served.passed, out, err) && enter_winners(&asked, out, err);
    recipe_free(&served.outline);
    text_free(&constants);
    text_free(&size);
    return ok;
}
