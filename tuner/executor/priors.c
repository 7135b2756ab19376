#include "tuner/executor/priors.h"

#include "tuner/lookup/likeness.h"
#include "tuner/space/config.h"

#include <math.h>
#include <string.h>

enum { MOST_TRIALS = 2500 }; /* of one prior, the best first */

typedef struct relative {
    int64_t id;
    double distance;
    bool same_device;
    char device[sizeof((device_model *)0)->name];
} relative;

typedef struct finder {
    const problem *problem;
    const db_problem *own;
    priors *found;
    bool failed;                             /* for want of memory */
    relative nearest[2 * SEARCH_MAX_PRIORS]; /* some may turn out to hold nothing of use */
    size_t count;
    value_index *configs;
    double *times;
    size_t trial_count, seen;
} finder;

static bool consider_problem(void *context, const db_problem *other) {
    finder *f = context;
    const db_problem *own = f->own;
    bool same_model = model_same(&other->device, &own->device);
    if (same_model && other->limit_gb_per_s > 0 && !f->found->limit_gb_per_s) {
        f->found->limit_gb_per_s = other->limit_gb_per_s;
        f->found->limit_gflops = other->limit_gflops;
    }
    if (other->id == own->id)
        return true;
    double sizes[MAX_SIZES];
    kerf_error ignored;
    bool same_code = strcmp(other->fingerprint, own->fingerprint) == 0,
         same_constants = strcmp(other->constants, own->constants) == 0;
    f->failed = !size_read_json(f->problem->space, other->size, sizes, &ignored);
    if (f->failed)
        return false;
    /* In doublings of the size: what each difference is guessed to be worth. */
    relative r = {.id = other->id,
                  .same_device = same_model && same_code && same_constants,
                  .distance = fmin(size_distance(f->problem, sizes), 8) + 2 * !same_code +
                              3 * !same_constants + 4 * (other->objective != own->objective) +
                              4 * !same_model +
                              2 * (strcmp(other->device.arch, own->device.arch) != 0) +
                              8 * (other->device.is_cpu != own->device.is_cpu)};
    memcpy(r.device, other->device.name, sizeof r.device);
    size_t at = f->count;
    f->count += f->count < COUNT_OF(f->nearest);
    for (; at > 0 && f->nearest[at - 1].distance > r.distance; at--)
        if (at < f->count)
            f->nearest[at] = f->nearest[at - 1];
    if (at < f->count)
        f->nearest[at] = r;
    return true;
}

static bool add_trial(void *context, const db_trial *trial) {
    finder *f = context;
    const space *s = f->problem->space;
    value_index *config = f->configs + f->trial_count * s->parameter_count;
    kerf_error ignored;
    bool whole, overlaps = false;
    f->failed = !config_read_json(s, trial->config, config, &whole, &ignored);
    if (f->failed)
        return false;
    for (size_t i = 0; i < s->parameter_count; i++)
        overlaps |= config[i] != NO_VALUE;
    if (overlaps && !trial->transient)
        f->times[f->trial_count++] = trial->time_ms;
    return ++f->seen < MOST_TRIALS;
}

static bool read_relative(finder *f, db *database, const relative *r, kerf_error *err) {
    const space *s = f->problem->space;
    priors *out = f->found;
    f->configs = arena_array(&out->memory, MOST_TRIALS * s->parameter_count, sizeof *f->configs);
    f->times = arena_array(&out->memory, MOST_TRIALS, sizeof *f->times);
    f->trial_count = f->seen = 0;
    f->failed = !f->configs || !f->times;
    if (!f->failed && !db_each_trial(database, r->id, add_trial, f, err))
        return false;
    if (f->trial_count && !isnan(f->times[0]))
        out->items[out->count++] =
            (search_prior){f->configs, f->times, f->trial_count, r->same_device};
    else if (f->seen && !f->trial_count && s->parameter_count)
        memcpy(out->unusable_device, r->device, sizeof r->device);
    return true;
}

bool priors_find(priors *out, db *database, const problem *p, const db_problem *own,
                 kerf_error *err) {
    finder f = {.problem = p, .own = own, .found = out};
    *out = (priors){0};
    bool ok = db_each_problem(database, p->space->name, consider_problem, &f, err);
    for (size_t i = 0; ok && !f.failed && i < f.count && out->count < SEARCH_MAX_PRIORS; i++)
        ok = read_relative(&f, database, &f.nearest[i], err);
    return ok && (!f.failed || fail_memory(err));
}
