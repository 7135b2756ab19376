/* Gathers all that the loop needs for a turn: the data set, the stored trials and the search. */
#include "tuner/executor/checkers.h"
#include "tuner/executor/group_run.h"
#include "tuner/executor/priors.h"
#include "tuner/executor/sweep.h"
#include "tuner/plan/recipe.h"
#include "tuner/tune_api/listener.h"

#include <math.h>
#include <string.h>

bool find_reference_config(const problem *p, value_index *config, kerf_error *err) {
    problem unpinned = *p;
    memset(unpinned.pins, 0xFF, sizeof unpinned.pins);
    return recipe_default(&unpinned, config, err);
}

static bool find_defaults(const problem *p, opened_problem *out, kerf_error *err) {
    if (!find_reference_config(p, out->reference_config, err) ||
        !recipe_default(p, out->default_config, err))
        return false;
    recipe usual, reference = {0};
    bool ok = (recipe_make(p, out->default_config, &usual, err) &&
               (p->space->reference != REFERENCE_LAUNCHES ||
                recipe_make_reference(p, out->reference_config, &reference, err))) ||
              fail_at(err, "%s", p->space->origin);
    recipe_free(&usual);
    recipe_free(&reference);
    return ok;
}

static bool open_data(group_run *g, db_judge *judge, kerf_error *err) {
    open_problem *open = &g->open;
    executor *shared = g->shared;
    const device_info *device = g->group->devices[0];
    const value_index *reference_config = open->view.reference_config;
    run_conditions conditions = {.driver = device->driver,
                                 .compiler = catalog_compiler(shared->catalog, device)->name,
                                 .timeouts = shared->settings->timeouts,
                                 .warm_cache = shared->settings->warm_cache};
    if (!data_set_open(&open->data, &open->goal->problem, reference_config,
                       g->group->sources[open->goal - g->group->goals], ++shared->data_sets, err))
        return false;
    data_set_describe(&open->data, &open->view);
    return judge_describe(&open->memory, &open->data, reference_config, &conditions, judge, err);
}

static bool create_search(group_run *g, kerf_error *err) {
    open_problem *open = &g->open;
    const executor_settings *settings = g->shared->settings;
    const problem *p = &open->goal->problem;
    domain_filter filter = settings->sweep ? sweep_filter(settings->sweep) : (domain_filter){0};
    filter.shard = settings->shard;
    filter.shard_count = settings->shard_count;
    if (!domain_init(&open->domain, p, filter, &g->shared->listings))
        return fail_memory(err);
    open->goal->result.configurations = open->domain.size;
    open->view.domain = &open->domain.view;
    priors found = {0};
    bool ok = settings->loop.strategy != SEARCH_AUTO || settings->sweep ||
              priors_find(&found, g->shared->database.handle, p, &open->rows.row, err);
    search_params params = {settings->loop.strategy, settings->loop.seed, found.items, found.count};
    ok =
        ok && ((open->view.search = search_create(open->view.domain, &params)) || fail_memory(err));
    arena_free(&found.memory);
    if (*found.unusable_device)
        group_note_once(
            g, found.unusable_device,
            "skipping earlier results from %s: they share no parameter value with this space",
            found.unusable_device);
    if (!g->limit_gb_per_s) {
        g->limit_gb_per_s = found.limit_gb_per_s;
        g->limit_gflops = found.limit_gflops;
    }
    const db_problem *row = &open->rows.row;
    open->view.wants_limits = (row->work_bytes || row->work_flop) && !g->limit_gb_per_s;
    return ok;
}

static void offer_earlier_winners(open_problem *open) {
    opened_problem *view = &open->view;
    for (const earlier_winner *own = open->earlier.items;
         own < open->earlier.items + open->earlier.count; own++)
        if (own->is_listed && model_same(&own->device, &open->goal->problem.device))
            memcpy(view->earlier[view->earlier_count++], own->config, sizeof own->config);
}

/* Keeps those that are still wanted and can be checked here. */
static void sift_earlier_winners(group_run *g) {
    const executor_settings *settings = g->shared->settings;
    earlier_winners *all = &g->open.earlier;
    size_t kept = 0;
    for (const earlier_winner *own = all->items; own < all->items + all->count; own++) {
        kerf_error why;
        if (own->is_succeeded)
            continue;
        if (carry_can_check(&g->open.goal->problem, own, &why)) {
            all->items[kept++] = *own;
            continue;
        }
        ++*settings->not_carried;
        listener_note(settings->listener, "%s: not carried for %s: %s: %s", g->open.goal->label,
                      own->device.name, own->config_json, why.message);
    }
    all->count = kept;
}

static bool find_work(group_run *g, kerf_error *err) {
    open_problem *open = &g->open;
    const executor_settings *settings = g->shared->settings;
    if (!earlier_find(g->shared->database.handle, &open->goal->problem, &open->memory,
                      &open->earlier, err))
        return false;
    if (!settings->loop.verify_only) {
        offer_earlier_winners(open);
        return create_search(g, err);
    }
    if (settings->carry)
        sift_earlier_winners(g);
    return targets_find(&open->targets, &open->rows, &open->view, settings->new_inputs,
                        settings->carry ? &open->earlier : NULL, err);
}

/* Verifying keeps several copies of each buffer, on the device and on the host. */
static double find_largest_bytes(const device_info *device) {
    const double most = 0x1p31, most_on_cpu = 0x1p28;
    return fmin(fmin((double)device->memory_bytes / 16, (double)device->max_allocation),
                device->model.is_cpu ? most_on_cpu : most);
}

bool problem_open(group_run *g, goal *which, bool *ends_run, kerf_error *err) {
    open_problem *open = &g->open;
    opened_problem *view = &open->view;
    const executor_settings *settings = g->shared->settings;
    const problem *p = &which->problem;
    bool verify_only = settings->loop.verify_only;
    char tool[PATH_MAX];
    db_judge judge;
    *open = (open_problem){.goal = which};
    *ends_run = false;
    if (g->group->devices[0]->is_behind_mps)
        group_note_once(g, "MPS",
                        "warning: %s is shared through MPS, so a configuration that faults also "
                        "ends the work of its other clients, and theirs disturbs the times",
                        p->device.name);
    if (!find_defaults(p, view, err) || !open_data(g, &judge, err))
        return false;
    *ends_run = true;
    if (settings->sweep) {
        view->answer = ANSWER_GIVEN;
        return create_search(g, err);
    }
    if (!rows_open(&open->rows, &g->shared->database, p, view->reference_config, judge,
                   !verify_only, err) ||
        !find_work(g, err))
        return false;
    view->stored = open->rows.trials;
    view->stored_count = open->rows.count;
    view->lost_a_finalist = open->rows.lost_a_finalist;
    view->targets = open->targets.items;
    view->target_count = open->targets.count;
    view->largest_bytes = find_largest_bytes(g->group->devices[0]);
    view->checker = checker_name(p->device.backend);
    view->has_checker = checker_find(p->device.backend, tool);
    return true;
}

void problem_close(open_problem *open) {
    if (open->view.search)
        search_destroy(open->view.search);
    domain_free(&open->domain);
    rows_close(&open->rows);
    data_set_close(&open->data);
    arena_free(&open->memory);
    *open = (open_problem){0};
}
