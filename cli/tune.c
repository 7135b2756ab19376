/* kerf tune */
#include "cli/interrupt.h"
#include "cli/problems.h"
#include "cli/reply.h"
#include "cli/status_line.h"
#include "cli/tune/progress.h"
#include "cli/tune/summary.h"

#include <signal.h>
#include <string.h>

static const flag FLAG_BUDGET = {
    .name = "budget",
    .value = "T",
    .help = "time for the whole command (default: 30s a size; 5m with no SPACE)"};
static const flag FLAG_TRIALS = {
    .name = "trials", .value = "N", .help = "new trials for each size; turns early stopping off"};
static const flag FLAG_JOBS = {.name = "jobs",
                               .value = "N",
                               .letter = 'j',
                               .help = "compile processes (default: the cores available)"};
static const flag FLAG_SHARD = {
    .name = "shard",
    .value = "I/N",
    .help = "part I of N, from 0; or auto, under Slurm or MPI. %s in --db becomes I"};

static const flag FLAG_LOW_PRIORITY = {.name = "low-priority",
                                       .help = "use only processor time that nothing else wants"};

static bool read_options(const args *given, kerf_tune_options *options, kerf_error *err) {
    int64_t trials = -1, seed = 0, jobs = 0;
    bool ok = problems_read_options(given, options, err) &&
              args_seconds(given, &FLAG_BUDGET, &options->budget, err) &&
              args_integer(given, &FLAG_TRIALS, 0, INT32_MAX, &trials, err) &&
              args_integer(given, &FLAG_SEED, 0, INT64_MAX, &seed, err) &&
              args_integer(given, &FLAG_JOBS, 1, KERF_MAX_JOBS, &jobs, err);
    if (trials >= 0)
        options->trials = trials ? trials : KERF_NO_NEW_TRIALS;
    options->seed = (uint64_t)seed;
    options->jobs = (size_t)jobs;
    options->strategy = args_text(given, &FLAG_STRATEGY);
    options->shard = args_text(given, &FLAG_SHARD);
    options->low_priority = args_has(given, &FLAG_LOW_PRIORITY);
    options->listener.note = progress_note;
    options->progress = progress_show;
    return ok;
}

static void print_failures_beside_json(const char *json) {
    kerf_error ignored;
    cJSON *reply = json_parse(json, strlen(json), &ignored);
    summary_print_failures(reply, stderr);
    cJSON_Delete(reply);
}

static bool run_tune(const args *given, kerf_error *err) {
    problem_list problems;
    kerf_tune_options options;
    interrupt_catch();
    signal(SIGPIPE, SIG_IGN); /* a pager that is closed must not cost the run */
    bool ok = problems_read(given, given->operand_count == 0, &problems, err) &&
              read_options(given, &options, err);
    if (ok) {
        char *json;
        kerf_status status = kerf_tune(problems.items, problems.count, &options, &json, err);
        status_line_clear();
        if (json && args_has(given, &FLAG_JSON))
            print_failures_beside_json(json);
        ok = problems_print(given, status, json, summary_print, err);
    }
    problems_free(&problems);
    return ok;
}

const command tune_command = {
    .name = "tune",
    .operands = "[SPACE...]",
    .max_operands = SIZE_MAX,
    .summary = "Search for the fastest correct configuration, and store it",
    .details =
        "SPACE is a built-in's name, a space file, or a space in the database. With none, every\n"
        "built-in is tuned at its usual sizes. Trials are stored as they finish, and the same\n"
        "command goes on from where it stopped. --device all uses every GPU at once.",
    .examples = "kerf tune\n"
                "kerf tune gaussian --image photo.png --size 3840x2160 --budget 20s\n"
                "kerf tune gaussian --range 64x64..7680x4320\n"
                "kerf tune bilateral --objective end-to-end --set RADIUS=7\n"
                "kerf tune conv2d --suite yolov4-tiny --budget 3m\n"
                "kerf tune --manifest app.manifest --budget 5m\n"
                "kerf tune stencil.json --strategy exhaustive --shard auto --db part-%s.db",
    .flags = (const flag *const[]){PROBLEM_FLAGS, &FLAG_RANGE, &FLAG_BUDGET, &FLAG_TRIALS,
                                   &FLAG_STRATEGY, &FLAG_SEED, &FLAG_JOBS, &FLAG_LOW_PRIORITY,
                                   &FLAG_COMPILE_TIMEOUT, &FLAG_RUN_TIMEOUT, &FLAG_WARM_CACHE,
                                   &FLAG_SHARD, &FLAG_DB, &FLAG_JSON, NULL},
    .run = run_tune,
};
