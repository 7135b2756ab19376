#include "base/json.h"
#include "tuner/formats/options.h"
#include "tuner/formats/replay/simulation.h"
#include "tuner/tune_api/listener.h"

#include <math.h>
#include <stdlib.h>

typedef struct replay {
    recording recorded;
    recorded_space space;
    search_prior priors[SEARCH_MAX_PRIORS];
    simulation_params params;
    simulation run;
    double optimum_ms;
} replay;

static bool read_params(const kerf_replay_options *options, simulation_params *out,
                        kerf_error *err) {
    int strategy = SEARCH_AUTO;
    if (!options->path || (options->prior_count && !options->priors))
        return fail_input(err, "`path` or `priors` names no file");
    if (options->jobs > KERF_REPLAY_MAX_JOBS)
        return fail_input(err, "`jobs` must be at most %d", KERF_REPLAY_MAX_JOBS);
    if (!options_choose("strategy", options->strategy, SEARCH_STRATEGY_NAMES, SEARCH_STRATEGY_COUNT,
                        &strategy, err))
        return false;
    *out = (simulation_params){
        .search = {.strategy = (search_strategy)strategy, .seed = options->seed},
        .trials = options->trials,
        .jobs = options->jobs ? options->jobs : 1,
        .listener = &options->listener};
    return true;
}

static bool read_space(replay *r, const char *path, kerf_error *err) {
    if (!recording_read(path, &r->recorded, err))
        return false;
    if (r->recorded.problem_count > 1)
        return fail_input(err, "%s holds %zu problems; export one space, device and size to replay",
                          path, r->recorded.problem_count);
    const recorded_trial *best = recorded_best(r->recorded.problems[0]);
    if (!best)
        return fail_input(err, "%s holds only failures, so there is nothing to find", path);
    r->optimum_ms = best->time_ms;
    recording_warn(&r->recorded, path, r->params.listener);
    return recorded_space_build(r->recorded.problems[0], &r->space, err) ||
           fail_at(err, "%s", path);
}

static bool read_prior(replay *r, const char *path, kerf_error *err) {
    recording other;
    bool ok = recording_read(path, &other, err);
    size_t *count = &r->params.search.prior_count;
    for (size_t i = 0; ok && i < other.problem_count; i++) {
        if (*count == SEARCH_MAX_PRIORS) {
            listener_note(r->params.listener,
                          "skipping results in %s: the search uses at most %d priors", path,
                          SEARCH_MAX_PRIORS);
            break;
        }
        ok = recorded_space_prior(&r->space, other.problems[i], &r->priors[*count], err);
        if (ok && r->priors[*count].count > 0)
            ++*count;
        else if (ok)
            listener_note(r->params.listener,
                          "skipping the prior %s: it shares no tuned parameter with this recording",
                          path);
    }
    r->params.search.priors = r->priors;
    recording_free(&other);
    return ok;
}

/* The index of the next visit from `from` on that beats `best_ms`, or the count. */
static size_t next_gain(const simulation *run, size_t from, double best_ms) {
    while (from < run->visit_count && !(run->visits[from].trial->time_ms < best_ms))
        from++;
    return from;
}

static void write_json(const replay *r, text *out) {
    const simulation *run = &r->run;
    const recorded_trial *best = &(recorded_trial){.config = "null", .time_ms = INFINITY};
    text_add(out, "{\"progress\": [");
    for (size_t i = 0; (i = next_gain(run, i, best->time_ms)) < run->visit_count;) {
        text_add(out, isinf(best->time_ms) ? "\n" : ",\n");
        best = run->visits[i].trial;
        text_printf(
            out,
            "{\"trial\": %zu, \"wall_s\": %.6g, \"time_ms\": %s, \"quality\": %.6g, \"config\": %s}",
            i + 1, run->visits[i].finished_s, number_text(best->time_ms).string,
            r->optimum_ms / best->time_ms, best->config);
    }
    text_printf(out, "],\n\"config\": %s,\n\"time_ms\": ", best->config);
    json_write_number(out, best->time_ms);
    text_printf(out,
                ", \"optimum_ms\": %s, \"quality\": %.6g, \"configurations\": %zu,\n"
                "\"converged\": %s, \"wall_s\": %.6g, \"search_ms_per_trial\": %.3g,\n"
                "\"visited\": [",
                number_text(r->optimum_ms).string, r->optimum_ms / best->time_ms,
                r->space.domain.listed_count, run->converged ? "true" : "false",
                run->visits[run->visit_count - 1].finished_s,
                1000 * run->search_s / (double)run->visit_count);
    for (size_t i = 0; i < run->visit_count; i++)
        text_printf(out, "%s\n%s", i ? "," : "", run->visits[i].trial->config);
    text_add(out, "]}");
}

static bool run_replay(const kerf_replay_options *options, text *out, kerf_error *err) {
    replay r = {0};
    bool ok = read_params(options, &r.params, err) && read_space(&r, options->path, err);
    for (size_t i = 0; ok && i < options->prior_count; i++)
        ok = read_prior(&r, options->priors[i], err);
    ok = ok && (simulate(&r.space, &r.params, &r.run) || fail_memory(err));
    if (ok)
        write_json(&r, out);
    free(r.run.visits);
    recorded_space_free(&r.space);
    recording_free(&r.recorded);
    return ok;
}

kerf_status kerf_replay(const kerf_replay_options *options, char **json, kerf_error *err) {
    api_call call;
    call_begin(&call);
    text out = {0};
    if (json)
        *json = NULL;
    bool ok = OPTIONS_CHECK(options, &call.err) && run_replay(options, &out, &call.err) &&
              text_hand_over(&out, json, &call.err);
    text_free(&out);
    return call_end(&call, ok, err);
}
