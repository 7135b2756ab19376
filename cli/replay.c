/* kerf replay: the search of `tune`, with recorded results in place of a device. */
#include "base/json.h"
#include "base/must.h"
#include "cli/args.h"
#include "cli/replay/simulation.h"
#include "cli/table.h"

#include <math.h>
#include <stdlib.h>

static const flag FLAG_REPLAY_TRIALS = {
    .name = "trials", .value = "N", .help = "how many to try (default: until the search settles)"};
static const flag FLAG_POOL = {
    .name = "jobs", .value = "N", .help = "simulate N compile workers (default: one at a time)"};
static const flag FLAG_PRIOR = {.name = "prior",
                                .value = "FILE",
                                .repeatable = true,
                                .help = "results that stand for another device's"};

typedef struct replay {
    recording recorded;
    recorded_space space;
    search_prior priors[SEARCH_MAX_PRIORS];
    simulation_params params;
    simulation run;
    double optimum_ms;
} replay;

static bool read_params(const args *given, simulation_params *out, kerf_error *err) {
    int64_t trials = 0, jobs = 1, seed = 0;
    int strategy = SEARCH_AUTO;
    if (!args_integer(given, &FLAG_REPLAY_TRIALS, 1, INT32_MAX, &trials, err) ||
        !args_integer(given, &FLAG_POOL, 1, SIMULATION_MAX_JOBS, &jobs, err) ||
        !args_integer(given, &FLAG_SEED, 0, INT64_MAX, &seed, err) ||
        !args_choice(given, &FLAG_STRATEGY, SEARCH_STRATEGY_NAMES, SEARCH_STRATEGY_COUNT, &strategy,
                     err))
        return false;
    *out = (simulation_params){
        .search = {.strategy = (search_strategy)strategy, .seed = (uint64_t)seed},
        .trials = (size_t)trials,
        .jobs = (size_t)jobs};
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
    recording_warn(&r->recorded, path);
    return recorded_space_build(r->recorded.problems[0], &r->space, err) ||
           fail_at(err, "%s", path);
}

static bool read_prior(replay *r, const char *path, kerf_error *err) {
    recording other;
    bool ok = recording_read(path, &other, err);
    size_t *count = &r->params.search.prior_count;
    for (size_t i = 0; ok && i < other.problem_count; i++) {
        if (*count == SEARCH_MAX_PRIORS) {
            say("skipping results in %s: the search uses at most %d priors", path,
                SEARCH_MAX_PRIORS);
            break;
        }
        if (recorded_space_prior(&r->space, other.problems[i], &r->priors[*count]))
            ++*count;
        else
            say("skipping the prior %s: it shares no tuned parameter with this recording", path);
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

static void print_json(const replay *r) {
    const simulation *run = &r->run;
    text out = {0};
    const recorded_trial *best = &(recorded_trial){.config = "null", .time_ms = INFINITY};
    text_add(&out, "{\"progress\": [");
    for (size_t i = 0; (i = next_gain(run, i, best->time_ms)) < run->visit_count;) {
        text_add(&out, isinf(best->time_ms) ? "\n" : ",\n");
        best = run->visits[i].trial;
        text_printf(&out, "{\"trial\": %zu, \"wall_s\": %.6g, \"time_ms\": %s, \"quality\": %.6g}",
                    i + 1, run->visits[i].finished_s, number_text(best->time_ms).string,
                    r->optimum_ms / best->time_ms);
    }
    text_printf(&out, "],\n\"config\": %s,\n\"time_ms\": ", best->config);
    json_write_number(&out, best->time_ms);
    text_printf(&out,
                ", \"optimum_ms\": %s, \"quality\": %.6g, \"configurations\": %zu,\n"
                "\"converged\": %s, \"wall_s\": %.6g, \"search_ms_per_trial\": %.3g,\n"
                "\"visited\": [",
                number_text(r->optimum_ms).string, r->optimum_ms / best->time_ms,
                r->space.domain.listed_count, run->converged ? "true" : "false",
                run->visits[run->visit_count - 1].finished_s,
                1000 * run->search_s / (double)run->visit_count);
    for (size_t i = 0; i < run->visit_count; i++)
        text_printf(&out, "%s\n%s", i ? "," : "", run->visits[i].trial->config);
    must_succeed(!out.failed);
    printf("%s]}\n", out.data);
    text_free(&out);
}

static void print_text(const replay *r) {
    const simulation *run = &r->run;
    table gains = {0};
    table_row(&gains, "trial\twall s\ttime ms\tquality\tconfiguration");
    double best_ms = INFINITY;
    for (size_t i = 0; (i = next_gain(run, i, best_ms)) < run->visit_count;) {
        const visit *gain = &run->visits[i];
        best_ms = gain->trial->time_ms;
        table_row(&gains, "%zu\t%.1f\t%s\t%.3f\t%s", i + 1, gain->finished_s,
                  figure_text(best_ms).string, r->optimum_ms / best_ms, gain->trial->config);
    }
    table_print(&gains, "rrrrl", stdout);
    printf("\nReached %.3f of the optimum (%s ms) in %zu of %zu configurations and %.1f simulated "
           "seconds.\n%sThe search itself took %.2f ms a trial.\n",
           r->optimum_ms / best_ms, figure_text(r->optimum_ms).string, run->visit_count,
           r->space.domain.listed_count, run->visits[run->visit_count - 1].finished_s,
           run->converged ? "Stopped early: more trials were unlikely to help.\n" : "",
           1000 * run->search_s / (double)run->visit_count);
}

static bool run_replay(const args *given, kerf_error *err) {
    replay r = {0};
    bool ok = read_params(given, &r.params, err) && read_space(&r, given->operands[0], err);
    for (size_t i = 0; ok && args_nth(given, &FLAG_PRIOR, i); i++)
        ok = read_prior(&r, args_nth(given, &FLAG_PRIOR, i), err);
    if (ok) {
        r.run = simulate(&r.space, &r.params);
        (args_has(given, &FLAG_JSON) ? print_json : print_text)(&r);
    }
    free(r.run.visits);
    recorded_space_free(&r.space);
    recording_free(&r.recorded);
    return ok;
}

const command replay_command = {
    .name = "replay",
    .operands = "FILE",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Run the search against recorded results, with no GPU",
    .details = "FILE is anything that `kerf import` reads. The search learns a time only after it\n"
               "has asked for that trial. Quality is the best recorded time over the best found.",
    .examples = "kerf replay cache.json.gz --trials 100 --seed 1\n"
                "kerf replay a100.json --prior a4000.json --prior mi250x.json --trials 10\n"
                "kerf replay cache.json --jobs 16 --json",
    .flags = (const flag *const[]){&FLAG_REPLAY_TRIALS, &FLAG_SEED, &FLAG_STRATEGY, &FLAG_PRIOR,
                                   &FLAG_POOL, &FLAG_JSON, NULL},
    .run = run_replay};
