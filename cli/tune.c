/* kerf tune */
#include "base/clock.h"
#include "cli/interrupt.h"
#include "cli/tune/progress.h"
#include "cli/tune/shard.h"
#include "cli/tune/summary.h"
#include "tuner/compile/cache.h"

#include <math.h>
#include <string.h>

static const double SECONDS_A_SIZE = 30, SECONDS_FOR_EVERYTHING = 300;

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

static bool read_options(const args *given, tune_options *options, kerf_error *err) {
    enum { MOST_JOBS = 256 };
    int strategy = SEARCH_AUTO;
    int64_t trials = -1, seed = 0, jobs = 0;
    bool ok = args_seconds(given, &FLAG_BUDGET, &options->budget_s, err) &&
              args_integer(given, &FLAG_TRIALS, 0, INT32_MAX, &trials, err) &&
              args_integer(given, &FLAG_SEED, 0, INT64_MAX, &seed, err) &&
              args_integer(given, &FLAG_JOBS, 1, MOST_JOBS, &jobs, err) &&
              args_choice(given, &FLAG_STRATEGY, SEARCH_STRATEGY_NAMES, SEARCH_STRATEGY_COUNT,
                          &strategy, err) &&
              workload_read_timeouts(given, &options->timeouts, err);
    options->trial_limit = trials < 0 ? SIZE_MAX : (size_t)trials;
    options->seed = (uint64_t)seed;
    options->jobs = (size_t)jobs;
    options->strategy = (search_strategy)strategy;
    options->warm_cache = args_has(given, &FLAG_WARM_CACHE);
    return ok;
}

static bool read_workload(const args *given, const char *path, workload *work, kerf_error *err) {
    db *database = NULL;
    bool ok = (db_open(path, DB_READ, &database, err) || err->code == KERF_NOT_FOUND) &&
              workload_read(given, database, work, err);
    db_close(database);
    return ok;
}

/* The defaults that depend on what is to be tuned, and where. */
static void complete_options(const args *given, const workload *work, tune_options *options) {
    size_t most_goals = 0;
    for (const team *t = work->teams; t < work->teams + work->team_count; t++)
        most_goals = t->goal_count > most_goals ? t->goal_count : most_goals;
    if (!options->jobs)
        options->jobs = workload_default_jobs(work);
    if (!options->budget_s)
        options->budget_s = fmin(SECONDS_A_SIZE * (double)most_goals,
                                 given->operand_count ? INFINITY : SECONDS_FOR_EVERYTHING);
    char folder[PATH_MAX];
    kerf_error why;
    if (!cache_folder(true, folder, &why)) {
        say("no compile cache (%s), so tuning will be slow; set KERF_CACHE to a folder of your own",
            why.message);
        options->jobs = 1;
    }
}

/* Says each failed goal's error but the last, which becomes the command's. */
static bool report_goals(const workload *work, bool ok, kerf_error *err) {
    bool run_failed = !ok;
    for (const team *t = work->teams; t < work->teams + work->team_count; t++)
        for (const goal *g = t->goals; g < t->goals + t->goal_count; g++) {
            stop_reason stop = g->result.stop;
            if (run_failed ||
                (stop != STOP_FAILED && (stop != STOP_NOT_STARTED || interrupt_was_requested())))
                continue;
            if (!ok)
                say("%s", err->message);
            ok = stop == STOP_FAILED
                     ? fail(err, g->result.error.code, "%s: %s", g->label, g->result.error.message)
                     : fail(err, KERF_LAUNCH_FAILED,
                            "%s: the budget ended before its turn; give a larger --budget",
                            g->label);
        }
    return ok;
}

static bool has_winner(const workload *work) {
    for (const team *t = work->teams; t < work->teams + work->team_count; t++)
        for (size_t i = 0; i < t->goal_count; i++)
            if (t->goals[i].result.has_winner)
                return true;
    return false;
}

static bool tune_workload(const args *given, workload *work, const tune_options *options,
                          kerf_error *err) {
    bool json = args_has(given, &FLAG_JSON);
    bool ok = tune_run(work->teams, work->team_count, options, err);
    progress_clear();
    if (json)
        summary_print_json(work, stdout);
    else if (has_winner(work))
        summary_print_table(work, options->jobs, stdout);
    fflush(stdout);
    summary_print_failures(work, json || !has_winner(work) ? stderr : stdout);
    fflush(stdout);
    summary_warn_of_unfinished(work);
    if (interrupt_was_requested())
        say("interrupted; the trials so far are stored, and the same command goes on from there");
    return report_goals(work, ok, err);
}

static bool run_tune(const args *given, kerf_error *err) {
    char path[PATH_MAX];
    tune_options options = {.db_path = path,
                            .started_at = clock_now(),
                            .interrupted = interrupt_was_requested,
                            .progress = progress_show,
                            .note = progress_note};
    shard own;
    workload work = {0};
    interrupt_catch();
    if (!read_options(given, &options, err) ||
        !shard_parse(args_text(given, &FLAG_SHARD), &own, err) ||
        !db_resolve_path(args_text(given, &FLAG_DB), path, err))
        return false;
    if (args_has(given, &FLAG_SHARD)) {
        shard_name_database(own, path);
        say("shard %zu/%zu, into %s", own.index, own.count, path);
    } else if (strstr(path, "%s")) {
        return fail_input(err, "%%s in %s stands for a shard's number, but there is no --shard",
                          path);
    }
    bool ok = read_workload(given, path, &work, err);
    if (ok) {
        interrupt_catch(); /* again: an OpenCL driver may have put its own handlers in place */
        shard_divide(own, work.teams, work.team_count, &options);
        complete_options(given, &work, &options);
        ok = tune_workload(given, &work, &options, err);
    }
    workload_free(&work);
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
                "kerf tune bilateral --objective end-to-end --set RADIUS=7\n"
                "kerf tune conv2d --suite yolov4-tiny --budget 3m\n"
                "kerf tune stencil.json --strategy exhaustive --shard auto --db part-%s.db",
    .flags = (const flag *const[]){&FLAG_SIZE, &FLAG_IMAGE, &FLAG_SUITE, &FLAG_SET, &FLAG_OBJECTIVE,
                                   &FLAG_DEVICE, &FLAG_BACKEND, &FLAG_BUDGET, &FLAG_TRIALS,
                                   &FLAG_STRATEGY, &FLAG_SEED, &FLAG_JOBS, &FLAG_COMPILE_TIMEOUT,
                                   &FLAG_RUN_TIMEOUT, &FLAG_WARM_CACHE, &FLAG_SHARD, &FLAG_DB,
                                   &FLAG_JSON, NULL},
    .run = run_tune,
};
