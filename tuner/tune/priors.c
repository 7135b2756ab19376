/* Finds the stored results that can guide a search: other sizes, devices, versions and tuners. */
#include "base/must.h"
#include "tuner/lookup/likeness.h"
#include "tuner/space/config.h"
#include "tuner/tune/task.h"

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
    task *task;
    relative nearest[2 * SEARCH_MAX_PRIORS]; /* some may turn out to hold nothing of use */
    size_t count;
    value_index *configs;
    double *times;
    size_t trial_count, seen;
} finder;

static bool consider_problem(void *context, const db_problem *other) {
    finder *f = context;
    const db_problem *own = &f->task->ledger.row;
    bool same_model = model_same(&other->device, &own->device);
    if (same_model && other->limit_gb_per_s > 0 && !f->task->crew->limit_gb_per_s) {
        f->task->crew->limit_gb_per_s = other->limit_gb_per_s;
        f->task->crew->limit_gflops = other->limit_gflops;
    }
    if (other->id == own->id)
        return true;
    double sizes[MAX_SIZES];
    kerf_error ignored;
    bool same_code = strcmp(other->fingerprint, own->fingerprint) == 0,
         same_constants = strcmp(other->constants, own->constants) == 0;
    must_succeed(size_read_json(f->task->goal->problem.space, other->size, sizes, &ignored));
    /* In doublings of the size: what each difference is guessed to be worth. */
    relative r = {.id = other->id,
                  .same_device = same_model && same_code && same_constants,
                  .distance = fmin(size_distance(&f->task->goal->problem, sizes), 8) +
                              2 * !same_code + 3 * !same_constants +
                              4 * (other->objective != own->objective) + 4 * !same_model +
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
    const space *s = f->task->goal->problem.space;
    value_index *config = f->configs + f->trial_count * s->parameter_count;
    kerf_error ignored;
    bool whole, overlaps = false;
    must_succeed(config_read_json(s, trial->config, config, &whole, &ignored));
    for (size_t i = 0; i < s->parameter_count; i++)
        overlaps |= config[i] != NO_VALUE;
    if (overlaps && !trial->transient)
        f->times[f->trial_count++] = trial->time_ms;
    return ++f->seen < MOST_TRIALS;
}

bool task_find_priors(task *t, arena *memory, search_params *params, kerf_error *err) {
    const space *s = t->goal->problem.space;
    finder f = {.task = t};
    if (!db_each_problem(t->crew->database, s->name, consider_problem, &f, err))
        return false;
    search_prior *priors = must(arena_array(memory, SEARCH_MAX_PRIORS, sizeof *priors));
    params->priors = priors;
    for (size_t i = 0; i < f.count && params->prior_count < SEARCH_MAX_PRIORS; i++) {
        f.configs = must(arena_array(memory, MOST_TRIALS * s->parameter_count, sizeof *f.configs));
        f.times = must(arena_array(memory, MOST_TRIALS, sizeof *f.times));
        f.trial_count = f.seen = 0;
        if (!db_each_trial(t->crew->database, f.nearest[i].id, add_trial, &f, err))
            return false;
        if (f.trial_count && !isnan(f.times[0]))
            priors[params->prior_count++] =
                (search_prior){f.configs, f.times, f.trial_count, f.nearest[i].same_device};
        else if (f.seen && !f.trial_count && s->parameter_count && t->is_first_turn)
            task_note(
                t,
                "skipping earlier results from %s: they share no parameter value with this space",
                f.nearest[i].device);
    }
    return true;
}
