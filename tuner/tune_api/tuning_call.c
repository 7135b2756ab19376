#include "tuner/tune_api/tuning_call.h"

#include "base/clock.h"
#include "tuner/compile/cache.h"
#include "tuner/executor/job.h"
#include "tuner/formats/options.h"
#include "tuner/workload/shard.h"

#include <math.h>
#include <string.h>

static bool read_seconds(const char *field, double given, double otherwise, double *out,
                         kerf_error *err) {
    *out = given ? given : otherwise;
    return (given >= 0 && isfinite(given)) ||
           fail_input(err, "`%s` is %g; it must be a number of seconds, or 0", field, given);
}

static bool read_options(const kerf_tune_options *options, executor_settings *out,
                         kerf_error *err) {
    int strategy = SEARCH_AUTO;
    if (!options_check_reserved(options->reserved, err) ||
        !options_choose("strategy", options->strategy, SEARCH_STRATEGY_NAMES, SEARCH_STRATEGY_COUNT,
                        &strategy, err) ||
        !read_seconds("budget", options->budget, 0, &out->loop.budget_s, err) ||
        !read_seconds("compile_timeout", options->compile_timeout, 60, &out->timeouts.compile_s,
                      err) ||
        !read_seconds("run_timeout", options->run_timeout, 10, &out->timeouts.run_s, err))
        return false;
    if (options->trials < KERF_NO_NEW_TRIALS)
        return fail_input(err, "`trials` is below 0");
    if (options->jobs > KERF_MAX_JOBS)
        return fail_input(err, "`jobs` is above %d", KERF_MAX_JOBS);
    out->loop.trial_limit = options->trials > 0 ? (size_t)options->trials : 0;
    if (options->trials == 0)
        out->loop.trial_limit = SIZE_MAX;
    out->loop.strategy = (search_strategy)strategy;
    out->loop.seed = options->seed;
    out->loop.jobs = options->jobs;
    out->warm_cache = options->warm_cache;
    out->new_inputs = options->new_inputs;
    out->listener = &options->listener;
    out->progress = options->progress;
    return true;
}

static bool find_database(tuning_call *call, shard *own, kerf_error *err) {
    const kerf_tune_options *options = &call->options;
    if (!shard_parse(options->shard, own, err) || !db_resolve_path(options->db, call->db_path, err))
        return false;
    if (!options->shard)
        return !strstr(call->db_path, "%s") ||
               fail_input(err, "%%s in %s stands for a shard's number, but there is no `shard`",
                          call->db_path);
    shard_name_database(*own, call->db_path);
    listener_note(&options->listener, "shard %zu/%zu, into %s", own->index, own->count,
                  call->db_path);
    return true;
}

static void choose_jobs(tuning_call *call) {
    size_t *jobs = &call->settings.loop.jobs;
    char folder[PATH_MAX];
    kerf_error why;
    *jobs = *jobs ? *jobs : workload_default_jobs(&call->work);
    if (cache_folder(true, folder, &why))
        return;
    listener_note(&call->options.listener,
                  "no compile cache (%s), so tuning will be slow; set KERF_CACHE to a folder of "
                  "your own",
                  why.message);
    *jobs = 1;
}

bool tuning_call_open(tuning_call *call, const kerf_problem *problems, size_t count,
                      const kerf_tune_options *options, unsized_meaning unsized, kerf_error *err) {
    *call = (tuning_call){.settings = {.db_path = call->db_path,
                                       .results_memory = &call->work.memory,
                                       .loop.started_at = clock_now()}};
    if (options)
        call->options = *options;
    workload_request asked = {problems,
                              count,
                              call->db_path,
                              unsized,
                              call->options.low_priority,
                              &call->options.listener};
    shard own;
    if (!read_options(&call->options, &call->settings, err) || !find_database(call, &own, err) ||
        !workload_read(&asked, &call->work, err))
        return false;
    for (size_t i = 0; i < count; i++)
        if (problems[i].range && own.count > 1)
            return fail_input(err, "a `range` cannot be shared out with `shard`");
    shard_divide(own, &call->work, &call->settings);
    choose_jobs(call);
    return true;
}

void tuning_call_close(tuning_call *call) {
    workload_free(&call->work);
}

bool tuning_call_conclude(const tuning_call *call, bool ok, kerf_error *err) {
    const workload *w = &call->work;
    if (!ok)
        return false;
    bool cancelled = call->settings.was_cancelled;
    for (const device_group *group = w->groups; group < w->groups + w->group_count; group++)
        for (const goal *g = group->goals; g < group->goals + group->goal_count; g++) {
            stop_reason stop = g->result.stop;
            if (stop != STOP_FAILED && (stop != STOP_NOT_STARTED || cancelled))
                continue;
            if (!ok)
                listener_note(w->listener, "%s", err->message);
            ok = false;
            if (stop == STOP_FAILED)
                error_set(err, g->result.error.code, "%s: %s", g->label, g->result.error.message);
            else
                error_set(err, KERF_LAUNCH_FAILED,
                          "%s: the budget ended before its turn; give a larger `budget`", g->label);
        }
    if (!cancelled)
        return ok;
    if (!ok)
        listener_note(w->listener, "%s", err->message);
    return fail(
        err, KERF_CANCELLED,
        "interrupted; the trials so far are stored, and the same command goes on from there");
}

bool hand_over_anyway(text *json, char **out, bool ok, kerf_error *err) {
    kerf_error own;
    if (text_hand_over(json, out, &own) || !ok)
        return ok;
    *err = own;
    return false;
}
