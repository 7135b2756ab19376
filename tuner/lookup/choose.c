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

static bool ask_in_order(const question *asked, const tuned_problems *stored,
                         kerf_standing standing, choice *out, kerf_error *err) {
    contender *contenders = malloc((stored->count + 1) * sizeof *contenders);
    if (!contenders)
        return fail_memory(err);
    size_t count = gather(&asked->problem, stored, standing, contenders);
    bool ok = true;
    while (ok && !out->passed && count > 0) {
        contender *best = contenders;
        for (contender *other = contenders + 1; other < contenders + count; other++)
            best = goes_before(&asked->problem, other, best) ? other : best;
        offer offered;
        ok = offer_find(asked, best->source, standing, &offered, err);
        if (offered.passed)
            accept(best, standing, &offered, out);
        out->has_stale |= offered.met_other_basis;
        out->has_refused |= best->source->has_winner && !offered.met_other_basis;
        *best = contenders[--count];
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
