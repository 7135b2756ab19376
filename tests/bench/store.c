/* Usage: store KERF, in an empty folder. Times the commands that read or write every trial, and the
 * calls that must not, at three sizes. All trials belong to one problem: the worst case. */
#include "base/clock.h"
#include "base/rng.h"
#include "cli/table.h"
#include "db/db.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BATCH = 20, PARAMETERS = 10, REPEATS = 3, SAMPLES = 101, SHARDS = 4 };

static kerf_error err;
static const char *kerf;

static void require(bool ok) {
    if (!ok) {
        fprintf(stderr, "store: %s\n", *err.message ? err.message : "a command failed");
        exit(1);
    }
}

static int64_t put_problem(db *handle) {
    db_space space = {.name = "blur", .fingerprint = "1", .bundle = "{}"};
    db_problem problem = {.space = "blur",
                          .fingerprint = "1",
                          .device = model_assumed(BACKEND_CUDA, "GPU"),
                          .constants = "{}",
                          .size = "{\"n\":4096}"};
    require(db_put_space(handle, &space, &err) && db_put_problem(handle, &problem, &err));
    return problem.id;
}

static void put_batch(db *handle, int64_t problem, rng *random) {
    db_trial trials[BATCH];
    char configs[BATCH][PARAMETERS * 16];
    for (int i = 0; i < BATCH; i++) {
        char *end = configs[i];
        for (int p = 0; p < PARAMETERS; p++)
            end += sprintf(end, "%c\"PARAM_%d\":%d%s", p ? ',' : '{', p, (int)rng_below(random, 16),
                           p + 1 < PARAMETERS ? "" : "}");
        bool failed = rng_below(random, 10) == 0;
        trials[i] = (db_trial){.config = configs[i],
                               .status = failed ? TRIAL_WRONG : TRIAL_OK,
                               .message = failed ? "dst[7] is 0, expected 1" : "",
                               .time_ms = exp(3 * rng_unit(random)),
                               .spread_ms = rng_unit(random) / 100,
                               .rank_ms = NAN,
                               .compile_ms = 100 * rng_unit(random),
                               .first_tried_at = clock_unix(),
                               .measured_at = clock_unix()};
    }
    require(db_put_trials(handle, problem, trials, BATCH, false, &err));
}

static void make_shard(const char *path, long trials, rng *random) {
    db *handle;
    unlink(path);
    require(db_open(path, DB_WRITE, &handle, &err) && db_begin_bulk(handle, &err));
    int64_t problem = put_problem(handle);
    for (long done = 0; done < trials; done += BATCH)
        put_batch(handle, problem, random);
    require(db_end(handle, true, &err));
    db_close(handle);
}

static bool skip_winner(void *context, const db_problem *problem, const db_winner *winner) {
    return (void)context, (void)problem, (void)winner, true;
}

static double time_lookup(void) {
    double start = clock_now();
    db *handle;
    require(db_open("kerf.db", DB_READ, &handle, &err) &&
            db_each_winner(handle, "blur", skip_winner, NULL, &err));
    db_close(handle);
    return clock_now() - start;
}

typedef struct cost {
    double seconds, cpu_seconds, megabytes, longest_lookup_s;
} cost;

/* With `watch`, looks up a winner every few milliseconds meanwhile. */
static cost run(char *const *argv, bool watch) {
    cost spent = {0};
    double start = clock_now();
    pid_t child = fork();
    if (child == 0) {
        int quiet = open("/dev/null", O_WRONLY);
        dup2(quiet, STDOUT_FILENO);
        dup2(quiet, STDERR_FILENO);
        _exit(execv(kerf, argv));
    }
    int status = 1;
    struct rusage usage = {0};
    while (wait4(child, &status, watch ? WNOHANG : 0, &usage) == 0) {
        spent.longest_lookup_s = fmax(spent.longest_lookup_s, time_lookup());
        usleep(5000);
    }
    require(status == 0);
    spent.seconds = clock_now() - start;
    spent.cpu_seconds = (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                        1e-6 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
    spent.megabytes = (double)usage.ru_maxrss * 1024 / 1e6;
    return spent;
}

static void empty_database(void) {
    unlink("kerf.db");
    close(creat("kerf.db", 0666));
}

static double megabytes_of(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? (double)status.st_size / 1e6 : NAN;
}

static const struct job {
    const char *name, *output;
    char *argv[8];
} JOBS[] = {
    {"merge", "kerf.db", {"kerf", "merge", "0.db", "1.db", "2.db", "3.db"}},
    {"export csv", "out.csv", {"kerf", "export", "--all", "-o", "out.csv"}},
    {"export json", "out.json", {"kerf", "export", "--all", "-o", "out.json"}},
    {"report", "out.html", {"kerf", "report", "-o", "out.html"}},
};

static cost best_run(const struct job *job) {
    cost best = {.seconds = INFINITY};
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        if (job == JOBS)
            empty_database();
        cost spent = run(job->argv, false);
        best = spent.seconds < best.seconds ? spent : best;
    }
    return best;
}

static void time_commands(table *t, long trials, cost before[COUNT_OF(JOBS)]) {
    for (size_t i = 0; i < COUNT_OF(JOBS); i++) {
        cost spent = best_run(&JOBS[i]);
        table_row(t, "%ld\t%s\t%.3f\t%s\t%.3f\t%s\t%.1f\t%.3f", trials, JOBS[i].name, spent.seconds,
                  figure_text(spent.seconds / before[i].seconds).string, spent.cpu_seconds,
                  figure_text(spent.cpu_seconds / before[i].cpu_seconds).string, spent.megabytes,
                  megabytes_of(JOBS[i].output));
        before[i] = spent;
    }
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double samples[SAMPLES]) {
    qsort(samples, SAMPLES, sizeof *samples, ascending);
    return samples[SAMPLES / 2];
}

static void time_calls(table *t, long trials, rng *random) {
    empty_database();
    double waited = run(JOBS[0].argv, true).longest_lookup_s;
    double lookups[SAMPLES], checks[SAMPLES], commits[SAMPLES];
    db *handle;
    require(db_open("kerf.db", DB_WRITE, &handle, &err));
    int64_t problem = put_problem(handle);
    for (int i = 0; i < SAMPLES; i++) {
        double start = clock_now();
        put_batch(handle, problem, random);
        commits[i] = clock_now() - start;
    }
    for (int i = 0; i < SAMPLES; i++) {
        lookups[i] = time_lookup();
        double start = clock_now();
        db_changed(handle);
        checks[i] = clock_now() - start;
    }
    db_close(handle);
    table_row(t, "%ld\t%.0f\t%.1f\t%.2f\t%.0f", trials, median(lookups) * 1e6, median(checks) * 1e6,
              median(commits) * 1e3, waited * 1e3);
}

int main(int argc, char **argv) {
    require(argc == 2 && setenv("KERF_DB", "kerf.db", 1) == 0);
    kerf = argv[1];
    table commands = {0}, calls = {0};
    table_row(&commands, "trials\tcommand\twall s\tgrowth\tCPU s\tgrowth\tmemory MB\tfile MB");
    table_row(&calls, "trials\topen and look up, µs\tdb_changed, µs\tcommit of 20, ms\t"
                      "longest lookup during a merge, ms");
    cost before[COUNT_OF(JOBS)] = {0};
    rng random = {1};
    for (long trials = 10000; trials <= 1000000; trials *= 10) {
        for (int shard = 0; shard < SHARDS; shard++)
            make_shard(JOBS[0].argv[2 + shard], trials / SHARDS, &random);
        time_commands(&commands, trials, before);
        time_calls(&calls, trials, &random);
    }
    table_print(&commands, "rlrrrrrr", stdout);
    putchar('\n');
    table_print(&calls, "rrrrr", stdout);
    return 0;
}
