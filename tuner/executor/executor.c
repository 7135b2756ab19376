/* Turns what happens into events, for each group's loop. */
#include "base/clock.h"
#include "tuner/compile/cache.h"
#include "tuner/compile/compile.h"
#include "tuner/executor/group_run.h"
#include "tuner/executor/job.h"
#include "tuner/executor/sweep.h"
#include "tuner/tune_api/listener.h"

#include <math.h>
#include <stdlib.h>

static const double COMMIT_EVERY_S = 0.2, LONGEST_UNCOMMITTED_S = 2, ASK_TO_CANCEL_EVERY_S = 0.02;

/* The last commit of a turn must fit into its budget, however quick its trials are. */
enum { MOST_UNCOMMITTED = 8192 };

/* What the loop does between its actions is nearly all the search's thinking. */
static bool send(group_run *g, event e) {
    goal *own = g->open.goal;
    double acting_before = g->acting_s;
    e.now = clock_now();
    bool has_more = loop_handle(g->loop, &e);
    if (own)
        own->result.spent.searching += clock_now() - e.now - (g->acting_s - acting_before);
    return has_more;
}

static void send_failure(group_run *g, const kerf_error *err, bool ends_run) {
    send(g, (event){.kind = EVENT_FAILED, .failed = {err, ends_run}});
}

static void open_next(group_run *g) {
    goal *which = g->to_open;
    kerf_error err;
    bool ends_run;
    g->to_open = NULL;
    if (problem_open(g, which, &ends_run, &err))
        send(g, (event){.kind = EVENT_OPENED, .opened = &g->open.view});
    else
        send_failure(g, &err, ends_run);
}

static void rank(group_run *g) {
    ranked_configs ranked = {0};
    kerf_error err;
    g->must_rank = false;
    group_commit(g, false);
    if (!rows_rank(&g->open.rows, &ranked, &err))
        group_fail(g, &err);
    if (g->must_report_failure)
        send_failure(g, &g->failure, true);
    event e = {.kind = EVENT_RANKED};
    e.ranked.configs = (const value_index(*)[MAX_PARAMETERS])ranked.items;
    e.ranked.count = ranked.count;
    send(g, e);
    free(ranked.items);
}

static void note_disturbances(group_run *g, const queued_run *run) {
    const device_model *model = &g->group->devices[0]->model;
    /* Where the driver compiles, the compile workers have contexts too. So has a checker. */
    size_t own = 2 + (compiler_needs_context(model->backend) ? g->shared->settings->loop.jobs : 0);
    if (run->had_to_wait)
        group_note_once(g, "sharing", "another kerf is using %s; the two take turns", model->name);
    if (run->health.processes > own)
        group_note_once(g, "sharing", "another process is using %s, which may disturb the times",
                        model->name);
    if (*run->health.throttled_by)
        group_note_once(g, "throttling", "%s is held back by %s", model->name,
                        run->health.throttled_by);
}

static void report_run(group_run *g, queued_run *run) {
    note_disturbances(g, run);
    if (run->order.kind == RUN_LIMITS && run->report.outcome == RUN_DONE) {
        g->limit_gb_per_s = run->limits.gb_per_s;
        g->limit_gflops = run->limits.gflops;
    } else if (run->order.kind == RUN_LIMITS) {
        run->report.outcome = RUN_ABANDONED; /* they only adorn reports */
    }
    if (run->returned.failed)
        send_failure(g, &(kerf_error){KERF_NO_MEMORY, "out of memory"}, true);
    else if (g->shared->settings->sweep)
        sweep_report_run(g, run);
    send(g, (event){.kind = EVENT_RAN, .ticket = run->ticket, .ran = &run->report});
    queued_run_free(run);
}

static void report_build(group_run *g, const finished_build *built) {
    if (*built->note)
        group_note_once(g, built->note, "%s", built->note);
    send(g, (event){.kind = EVENT_BUILT, .ticket = built->ticket, .built = built->report});
}

static void show_progress(const group_run *g) {
    const executor_settings *settings = g->shared->settings;
    const goal *own = g->open.goal;
    kerf_progress progress = {.problem = own->label,
                              .problem_index = (size_t)(own - g->group->goals),
                              .problem_count = g->group->goal_count,
                              .trials = new_trials(&own->result),
                              .configurations = own->result.configurations,
                              .best_ms = own->result.time_ms,
                              .seconds = clock_now() - settings->loop.started_at,
                              .budget = settings->loop.budget_s};
    locale_t locale = call_suspend();
    settings->progress(settings->listener->context, &progress);
    uselocale(locale);
}

/* A commit waits for the disk, so trials go in batches, and slow disks get larger ones. */
static void commit_if_due(group_run *g) {
    double start = clock_now();
    if (g->open.rows.batch_count >= MOST_UNCOMMITTED)
        group_commit(g, false);
    if (!g->open.goal || start < g->open.commit_at)
        return;
    group_commit(g, false);
    double pause = fmin(LONGEST_UNCOMMITTED_S, fmax(COMMIT_EVERY_S, 10 * (clock_now() - start)));
    g->open.commit_at = clock_now() + pause;
    if (g->shared->settings->progress && !g->database_failed)
        show_progress(g);
}

static bool is_done(const group_run *g) {
    return g->lost_a_run || loop_is_done(g->loop);
}

/* Sends one event of each kind that is waiting. Returns true if more may follow at once. */
static bool send_waiting(group_run *g) {
    bool has_more = g->to_open || g->must_rank;
    if (g->to_open)
        open_next(g);
    if (g->must_rank)
        rank(g);
    queued_run *run = run_queue_take_finished(g->runs);
    if (run)
        report_run(g, run);
    finished_build built;
    bool has_build = builds_take_finished(&g->builds, &built);
    if (has_build)
        report_build(g, &built);
    commit_if_due(g);
    if (g->must_report_failure && !g->to_open)
        send_failure(g, &g->failure, true);
    has_more |= send(g, (event){.kind = EVENT_TIME_PASSED});
    return has_more || run || has_build || g->to_open || g->must_rank;
}

static const kerf_error *error_of(const group_run *g) {
    return g->must_report_failure ? &g->failure : loop_error(g->loop);
}

/* A dead device ends its own group's work only. */
static bool must_all_stop(const group_run *groups, size_t count) {
    for (const group_run *g = groups; g < groups + count; g++) {
        const kerf_error *err = error_of(g);
        if (err && err->code != KERF_DEVICE_LOST && err->code != KERF_NO_DEVICE)
            return true;
    }
    return false;
}

/* Returns whether it was cancelled. */
static bool run_groups(executor *shared, group_run *groups, size_t count) {
    bool cancelled = false;
    double asked_at = 0;
    for (size_t running = count; running;) {
        if (!cancelled && clock_now() >= asked_at + ASK_TO_CANCEL_EVERY_S) {
            asked_at = clock_now();
            cancelled = listener_is_cancelled(shared->settings->listener);
        }
        bool has_more = false, must_stop = must_all_stop(groups, count);
        running = 0;
        for (group_run *g = groups; g < groups + count; g++) {
            if (!is_done(g) && (cancelled || (must_stop && !error_of(g))))
                send(g, (event){.kind = EVENT_CANCELLED});
            has_more |= !is_done(g) && send_waiting(g);
            running += !is_done(g);
        }
        if (running && !has_more)
            wakeup_wait(&shared->wakeup);
    }
    return cancelled;
}

static bool start_group(group_run *g, executor *shared, const device_group *group,
                        kerf_error *err) {
    const executor_settings *settings = shared->settings;
    *g = (group_run){.shared = shared,
                     .group = group,
                     .builds = {.pool = shared->pool, .device = group->devices[0]}};
    loop_settings own = settings->loop;
    own.unix_offset = clock_unix() - clock_now();
    own.device_count = group->device_count;
    own.is_shard = settings->shard_count > 1;
    own.act = group_act;
    own.context = g;
    run_queue_settings queue = {.devices = group->devices,
                                .device_count = group->device_count,
                                .timeouts = settings->timeouts,
                                .sweep = settings->sweep_request,
                                .warm_cache = settings->warm_cache,
                                .thorough_checkers = own.verify_only,
                                .pool = shared->pool,
                                .on_finished = &shared->wakeup};
    return ((g->loop = loop_create(&own, group->goals, group->goal_count)) || fail_memory(err)) &&
           (g->runs = run_queue_create(&queue, shared->catalog, err));
}

static void end_group(group_run *g) {
    builds_cancel(&g->builds, true);
    run_queue_destroy(g->runs);
    loop_destroy(g->loop);
    if (g->open.goal)
        group_commit(g, false);
    problem_close(&g->open);
}

bool executor_run(device_group *groups, size_t group_count, device_catalog *catalog,
                  executor_settings *settings, kerf_error *err) {
    executor shared = {
        .settings = settings,
        .catalog = catalog,
        .database = {.path = settings->db_path, .cancel = cancel_by_listener(settings->listener)},
        .wakeup = WAKEUP_INITIALIZER};
    group_run *runs = calloc(group_count, sizeof *runs);
    bool ok = (runs || fail_memory(err)) &&
              (shared.pool = pool_create(&catalog->worker, settings->loop.jobs,
                                         settings->timeouts.compile_s, &shared.wakeup, err));
    size_t started = 0;
    for (; ok && started < group_count; started++)
        ok = start_group(&runs[started], &shared, &groups[started], err);
    if (ok)
        settings->was_cancelled = run_groups(&shared, runs, group_count);
    for (size_t i = 0; i < started; i++) {
        if (ok && error_of(&runs[i])) {
            *err = *error_of(&runs[i]);
            ok = false;
        }
        end_group(&runs[i]);
    }
    pool_destroy(shared.pool);
    db_close(shared.database.handle);
    map_free(&shared.notes_given);
    listings_free(&shared.listings);
    free(runs);
    if (shared.has_compiled)
        cache_trim();
    return ok;
}
