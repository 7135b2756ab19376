/* kerf replay: the search of `tune`, with recorded results in place of a device. */
#include "base/must.h"
#include "cli/reply.h"
#include "cli/table.h"
#include "tuner/kerf_tune.h"

#include <stdlib.h>

static const flag FLAG_REPLAY_TRIALS = {
    .name = "trials", .value = "N", .help = "how many to try (default: until the search settles)"};
static const flag FLAG_POOL = {
    .name = "jobs", .value = "N", .help = "simulate N compile workers (default: one at a time)"};
static const flag FLAG_PRIOR = {.name = "prior",
                                .value = "FILE",
                                .repeatable = true,
                                .help = "results that stand for another device's"};

static void print_text(const cJSON *reply) {
    table gains = {0};
    table_row(&gains, "trial\twall s\ttime ms\tquality\tconfiguration");
    for (const cJSON *gain = json_get(reply, "progress")->child; gain; gain = gain->next) {
        text config = {0};
        json_write(&config, json_get(gain, "config"));
        table_row(&gains, "%.0f\t%.1f\t%s\t%.3f\t%s", reply_number(gain, "trial"),
                  reply_number(gain, "wall_s"), figure_text(reply_number(gain, "time_ms")).string,
                  reply_number(gain, "quality"), text_string(&config));
        text_free(&config);
    }
    table_print(&gains, "rrrrl", stdout);
    printf("\nReached %.3f of the optimum (%s ms) in %d of %.0f configurations and %.1f simulated "
           "seconds.\n",
           reply_number(reply, "quality"), figure_text(reply_number(reply, "optimum_ms")).string,
           cJSON_GetArraySize(json_get(reply, "visited")), reply_number(reply, "configurations"),
           reply_number(reply, "wall_s"));
    if (cJSON_IsTrue(json_get(reply, "converged")))
        puts("Stopped early: more trials were unlikely to help.");
    printf("The search itself took %.2f ms a trial.\n", reply_number(reply, "search_ms_per_trial"));
}

static bool run_replay(const args *given, kerf_error *err) {
    int64_t trials = 0, jobs = 1, seed = 0;
    if (!args_integer(given, &FLAG_REPLAY_TRIALS, 1, INT32_MAX, &trials, err) ||
        !args_integer(given, &FLAG_POOL, 1, KERF_REPLAY_MAX_JOBS, &jobs, err) ||
        !args_integer(given, &FLAG_SEED, 0, INT64_MAX, &seed, err))
        return false;
    const char **priors = must(calloc(given->flag_count + 1, sizeof *priors));
    kerf_replay_options options = {.path = given->operands[0],
                                   .priors = priors,
                                   .strategy = args_text(given, &FLAG_STRATEGY),
                                   .seed = (uint64_t)seed,
                                   .trials = (size_t)trials,
                                   .jobs = (size_t)jobs,
                                   .listener = TERMINAL};
    for (const char *path; (path = args_nth(given, &FLAG_PRIOR, options.prior_count));)
        priors[options.prior_count++] = path;
    char *json;
    bool ok =
        kerf_replay(&options, &json, err) == KERF_OK && reply_print(given, json, print_text, err);
    free(priors);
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
