/* Shares the budget out among goals, and runs the teams side by side. */
#include "base/clock.h"
#include "base/must.h"
#include "tuner/compile/cache.h"
#include "tuner/tune/task.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

/* With several goals, this share of the budget is spread evenly. The rest goes where it gains most.
 */
static const double FIRST_PASS_SHARE = 0.6, SHORTEST_SECOND_TURN_S = 2;

typedef struct team_run {
    crew crew;
    pthread_t thread;
    bool ok;
    kerf_error error;
} team_run;

/* A space's first goal compiles what its other sizes will find in the cache. */
static double first_claim(const team *t, size_t index) {
    return index == 0 || t->goals[index].problem.space != t->goals[index - 1].problem.space ? 2 : 1;
}

/* More for a goal that was still improving, and for one that weighs more in its space's total. */
static double second_claim(const team *t, size_t index) {
    const goal *own = &t->goals[index];
    if (own->result.stop != STOP_BUDGET || !own->result.has_winner)
        return 0;
    double total = 0, count = 0;
    for (const goal *g = t->goals; g < t->goals + t->goal_count; g++)
        if (g->problem.space == own->problem.space && g->result.has_winner) {
            total += g->weight * g->result.time_ms;
            count++;
        }
    return (0.05 + own->result.late_gain) * sqrt(own->weight * own->result.time_ms * count / total);
}

/* Gives each goal its claim's share of the time that is left until `end`. */
static bool run_pass(crew *c, double (*claim_of)(const team *, size_t), double end,
                     double shortest_s, kerf_error *err) {
    const team *t = c->team;
    double *claims = must(calloc(t->goal_count + 1, sizeof *claims));
    for (size_t i = 0; i < t->goal_count; i++)
        claims[i] = claim_of(t, i);
    bool ok = true;
    for (size_t i = 0; ok && i < t->goal_count && !c->options->interrupted() && !*c->aborted; i++) {
        double rest = 0, now = clock_now();
        for (size_t j = i; j < t->goal_count; j++)
            rest += claims[j];
        double turn_s = claims[i] > 0 ? fmax(end - now, 0) * claims[i] / rest : -1;
        if (turn_s >= shortest_s && now < c->last_call - 0.5)
            ok = task_run(c, &t->goals[i], now + turn_s, err);
    }
    free(claims);
    return ok;
}

static bool run_goals(crew *c, kerf_error *err) {
    const tune_options *options = c->options;
    double end = options->started_at + options->budget_s;
    bool two_passes = c->team->goal_count > 1 && options->strategy == SEARCH_AUTO &&
                      options->trial_limit == SIZE_MAX &&
                      options->budget_s > 2 * SHORTEST_SECOND_TURN_S * (double)c->team->goal_count;
    double first_end =
        two_passes ? options->started_at + FIRST_PASS_SHARE * options->budget_s : end;
    return run_pass(c, first_claim, first_end, 0, err) &&
           (!two_passes || run_pass(c, second_claim, end, SHORTEST_SECOND_TURN_S, err));
}

static bool is_interrupted(void *context) {
    const crew *c = context;
    return c->options->interrupted && c->options->interrupted();
}

static void *run_team(void *context) {
    team_run *run = context;
    crew *c = &run->crew;
    const tune_options *options = c->options;
    size_t started = 0;
    c->runners = must(calloc(c->team->device_count, sizeof *c->runners));
    run->ok = db_open(options->db_path, DB_WRITE, &c->database, &run->error);
    if (run->ok)
        db_set_cancel(c->database, is_interrupted, c);
    for (; run->ok && started < c->team->device_count; started++)
        run->ok = runner_init(&c->runners[started], c->team->devices[started], options->timeouts,
                              options->warm_cache, &run->error);
    run->ok = run->ok && run_goals(c, &run->error);
    /* A dead device ends its own team's work only. */
    if (!run->ok && run->error.code != KERF_DEVICE_LOST && run->error.code != KERF_NO_DEVICE)
        *c->aborted = true;
    while (started--)
        runner_free(&c->runners[started]);
    free(c->runners);
    db_close(c->database);
    return NULL;
}

bool tune_run(team *teams, size_t team_count, const tune_options *options, kerf_error *err) {
    pool *compilers = pool_create(options->jobs, options->timeouts.compile_s);
    team_run *runs = must(calloc(team_count, sizeof *runs));
    atomic_bool aborted = false;
    double last_call =
        options->started_at + options->budget_s + fmax(1.4, 0.07 * options->budget_s);
    for (size_t i = 0; i < team_count; i++) {
        runs[i].crew = (crew){.options = options,
                              .team = &teams[i],
                              .pool = compilers,
                              .last_call = last_call,
                              .aborted = &aborted};
        must_succeed(pthread_create(&runs[i].thread, NULL, run_team, &runs[i]) == 0);
    }
    bool ok = true;
    for (size_t i = 0; i < team_count; i++) {
        pthread_join(runs[i].thread, NULL);
        if (ok && !runs[i].ok)
            ok = false, *err = runs[i].error;
    }
    bool compiled = pool_busy_seconds(compilers) > 0;
    pool_destroy(compilers);
    free(runs);
    if (compiled)
        cache_trim();
    return ok;
}
