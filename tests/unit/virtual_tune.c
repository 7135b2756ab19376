#include "tests/unit/virtual_tune.h"

#include "tuner/executor/domain.h"
#include "tuner/executor/problem_rows.h"
#include "tuner/lookup/basis.h"

#include <math.h>
#include <setjmp.h>
#include <sqlite3.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#undef fail /* cmocka has its own */
#include <cmocka.h>

#define assert_ok(call) assert_string_equal((call) ? "" : err.message, "")

enum { MOST_WAITING = 128, MOST_JOBS = 16, TUNED_N = 1048576 };
static const double TICK_S = 0.02, LOAD_S = 0.002;
static const char BUNDLE[] =
    "{\"definition\":{\"name\":\"s\",\"source\":\"s.cl\",\"size\":{\"n\":1048576},"
    "\"parameters\":{\"A\":\"range(20)\",\"B\":\"range(20)\"},"
    "\"buffers\":{\"y\":{\"type\":\"f32\",\"shape\":[\"n\"],\"role\":\"out\"}},"
    "\"launches\":[{\"kernel\":\"k\",\"block\":[64],\"grid\":[\"ceil_div(n, 64)\"],"
    "\"args\":[\"y\"]}]},\"sources\":{\"s.cl\":\"int a = A, b = B;\"}}";

typedef struct build {
    uint64_t ticket, identity;
    double starts_at, ends_at;
} build;

typedef struct run {
    uint64_t ticket;
    run_order order;
    test_case on;
    measure_request request;
    double ends_at; /* NaN until it starts */
    run_report report;
    measurement results[MAX_CONFIGS];
} run;

static struct {
    scenario scenario;
    outcome outcome;
    loop *loop;
    double now;

    goal *open, *to_open;
    bool must_rank;
    opened_problem view;
    domain domain;
    problem_rows rows;
    lazy_db database;

    double job_free_at[MOST_JOBS];
    build builds[MOST_WAITING];
    size_t build_count;
    run *runs[MOST_WAITING]; /* the first is on the device */
    size_t run_count;
    test_case prepared;
} world;

static kerf_error err;
static space *tuned_space;
static char database_path[32];

double virtual_bowl_ms(int a, int b, int64_t n) {
    return (1 + 0.05 * abs(a - 13) + 0.08 * abs(b - 6)) * (double)n / TUNED_N;
}

/* ---- The compiler ---- */

static void start_build(const action *what) {
    double *soonest = world.job_free_at;
    for (size_t i = 1; i < world.scenario.jobs; i++)
        if (world.job_free_at[i] < *soonest)
            soonest = &world.job_free_at[i];
    double starts_at = fmax(*soonest, world.now);
    *soonest = starts_at + world.scenario.compile_s;
    uint64_t identity = 1 + (uint64_t)what->config[0] * VIRTUAL_VALUES + what->config[1];
    assert_true(world.build_count < MOST_WAITING);
    world.builds[world.build_count++] = (build){what->ticket, identity, starts_at, *soonest};
}

static void cancel_builds(void) {
    world.build_count = 0;
    memset(world.job_free_at, 0, sizeof world.job_free_at);
}

/* ---- The device ---- */

static double measure(const run *r, size_t index, measurement *m) {
    const measure_request *request = &r->request;
    situation at = {.a = request->configs[index][0],
                    .b = request->configs[index][1],
                    .n = problem_size(&r->on.problem, 0),
                    .tuned_n = problem_size(&world.open->problem, 0),
                    .now = world.now,
                    .mode = request->mode,
                    .negative_inputs = r->on.signed_inputs && r->on.seed % 4 == 0,
                    .signed_inputs = r->on.signed_inputs};
    *m = (measurement){.time_ms = virtual_bowl_ms(at.a, at.b, at.n), .samples = 5};
    if (world.scenario.behave)
        world.scenario.behave(&at, m);
    double run_s = 1e-3 * m->time_ms;
    if (m->status != TRIAL_OK) {
        m->time_ms = m->spread_ms = NAN;
        m->samples = 1;
        snprintf(m->message, sizeof m->message, "made to fail");
    } else if (request->mode == MEASURE_VERIFY) {
        m->samples = (int)fmax(1, fmin(request->runs, request->seconds / run_s));
    } else if (request->mode == MEASURE_RACE) {
        m->samples = (int)fmax(1, request->seconds / run_s / (double)request->count);
    }
    m->verify_s = run_s * m->samples;
    return LOAD_S + m->verify_s;
}

static double prepare(const test_case *on) {
    const test_case *last = &world.prepared;
    if (last->problem.space && same_sizes(&last->problem, &on->problem) && last->seed == on->seed)
        return 0;
    world.prepared = *on;
    return world.scenario.setup_s * (double)problem_size(&on->problem, 0) /
           (double)problem_size(&world.open->problem, 0);
}

static void start_first_run(void) {
    run *r = world.run_count ? world.runs[0] : NULL;
    if (!r || !isnan(r->ends_at))
        return;
    double seconds = r->order.kind >= RUN_PREPARE ? prepare(&r->on) : 0;
    r->report.notes.fill_s = seconds / 2;
    for (size_t i = 0; i < r->request.count; i++)
        seconds += measure(r, i, &r->results[i]);
    r->report.seconds = seconds;
    r->report.notes.stored = true;
    r->report.notes.inputs = r->on.signed_inputs ? INPUTS_SIGNED : INPUTS_POSITIVE;
    r->ends_at = world.now + seconds;
}

static void queue_run(const action *what) {
    run *r = calloc(1, sizeof *r);
    assert_non_null(r);
    assert_true(world.run_count < MOST_WAITING);
    r->ticket = what->ticket;
    r->order = what->run;
    r->ends_at = NAN;
    r->report.results = r->results;
    if (what->run.on)
        r->on = *what->run.on;
    if (what->run.request)
        r->request = *what->run.request;
    size_t place = world.run_count++;
    for (; place > 1 && r->order.urgent && !world.runs[place - 1]->order.urgent; place--)
        world.runs[place] = world.runs[place - 1];
    world.runs[place] = r;
}

static void abandon_runs(bool only_waiting) {
    for (size_t i = 0; i < world.run_count; i++) {
        run *r = world.runs[i];
        if (!only_waiting || (isnan(r->ends_at) && !r->order.urgent)) {
            r->report.outcome = RUN_ABANDONED;
            r->ends_at = world.now;
        }
    }
}

/* ---- Actions and events ---- */

static void store(const action *what) {
    if (what->store.new_finals)
        assert_ok(rows_commit(&world.rows, false, &err));
    for (size_t i = 0; i < what->store.count; i++)
        assert_ok(rows_queue(&world.rows, &what->store.trials[i], &err));
    if (what->store.new_finals)
        assert_ok(rows_commit(&world.rows, true, &err));
}

static void close_problem(void) {
    assert_ok(rows_commit(&world.rows, false, &err));
    search_destroy(world.view.search);
    domain_free(&world.domain);
    rows_close(&world.rows);
}

static void act(void *context, const action *what) {
    outcome *out = context;
    size_t noted = strlen(out->notes);
    switch (what->kind) {
    case ACTION_OPEN:
        world.to_open = what->goal;
        break;
    case ACTION_BUILD:
    case ACTION_BUILD_REFERENCE:
        start_build(what);
        break;
    case ACTION_CANCEL_BUILDS:
        cancel_builds();
        break;
    case ACTION_RUN:
        queue_run(what);
        break;
    case ACTION_DROP_RUNS:
    case ACTION_ABANDON_RUNS:
        if (what->kind == ACTION_DROP_RUNS || what->device != CHECKER_DEVICE)
            abandon_runs(what->kind == ACTION_DROP_RUNS);
        break;
    case ACTION_STORE:
        store(what);
        break;
    case ACTION_VETO:
        out->vetoes++;
        assert_ok(rows_put_veto(&world.rows, what->veto.config, what->veto.on, what->veto.checker,
                                what->veto.failure, &err));
        break;
    case ACTION_STORE_RULE:
        out->rule = *what->rule;
        break;
    case ACTION_RANK:
        world.must_rank = true;
        break;
    case ACTION_NOTE:
        snprintf(out->notes + noted, sizeof out->notes - noted, "%s\n", what->note);
        break;
    case ACTION_CLOSE:
        close_problem();
        break;
    case ACTION_REPORT_EVIDENCE:
        break;
    }
}

static bool send(event e) {
    e.now = world.now;
    return loop_handle(world.loop, &e);
}

static void open_problem(void) {
    static short_text basis;
    const problem *p = &world.to_open->problem;
    opened_problem *view = &world.view;
    world.open = world.to_open;
    world.to_open = NULL;
    world.outcome.turns++;
    basis = space_basis(tuned_space);
    db_judge judge = {basis.string, "reference", "tolerance", "inputs", "", "driver", "cc", 60, 10};
    *view = (opened_problem){.domain = &world.domain.view,
                             .answer = ANSWER_COMPUTED,
                             .has_random_inputs = true,
                             .largest_bytes = 0x1p28,
                             .checker = "a checker"};
    assert_ok(rows_open(&world.rows, &world.database, p, view->default_config, judge, true, &err));
    assert_true(domain_init(&world.domain, p, (domain_filter){0}, NULL));
    search_params params = {.strategy = world.scenario.strategy, .seed = world.scenario.seed};
    view->search = search_create(view->domain, &params);
    view->stored = world.rows.trials;
    view->stored_count = world.rows.count;
    send((event){.kind = EVENT_OPENED, .opened = view});
}

static void rank(void) {
    ranked_configs ranked = {0};
    world.must_rank = false;
    assert_ok(rows_commit(&world.rows, false, &err) && rows_rank(&world.rows, &ranked, &err));
    event e = {.kind = EVENT_RANKED};
    e.ranked.configs = (const value_index(*)[MAX_PARAMETERS])ranked.items;
    e.ranked.count = ranked.count;
    send(e);
    free(ranked.items);
}

static bool report_a_run(void) {
    for (size_t i = 0; i < world.run_count; i++) {
        run *r = world.runs[i];
        if (!(r->ends_at <= world.now))
            continue;
        for (world.run_count--; i < world.run_count; i++)
            world.runs[i] = world.runs[i + 1];
        send((event){.kind = EVENT_RAN, .ticket = r->ticket, .ran = &r->report});
        free(r);
        return true;
    }
    return false;
}

static bool report_a_build(void) {
    for (size_t i = 0; i < world.build_count; i++) {
        build done = world.builds[i];
        if (done.ends_at > world.now)
            continue;
        world.builds[i] = world.builds[--world.build_count];
        world.outcome.builds++;
        world.outcome.compiling_s += done.ends_at - done.starts_at;
        build_report built = {.identity = done.identity,
                              .compile_ms = 1e3 * world.scenario.compile_s};
        send((event){.kind = EVENT_BUILT, .ticket = done.ticket, .built = built});
        return true;
    }
    return false;
}

static void wait_for_something(void) {
    double next = world.now + TICK_S;
    for (size_t i = 0; i < world.build_count; i++)
        next = fmin(next, world.builds[i].ends_at);
    world.now = world.run_count ? fmin(next, world.runs[0]->ends_at) : next;
}

static void send_what_is_due(void) {
    if (world.scenario.cancel_at && world.now >= world.scenario.cancel_at)
        send((event){.kind = EVENT_CANCELLED});
    if (world.to_open)
        open_problem();
    if (world.must_rank)
        rank();
    bool has_more = report_a_run();
    has_more |= report_a_build();
    has_more |= send((event){.kind = EVENT_TIME_PASSED});
    start_first_run();
    if (!has_more && !world.to_open && !world.must_rank)
        wait_for_something();
}

static void make_goal(goal *out, size_t index) {
    device_model device = model_assumed(BACKEND_OPENCL, "Made up");
    device.compute_units = 8;
    *out = (goal){.label = "s", .name = "", .weight = 1, .range = world.scenario.range};
    problem_init(&out->problem, tuned_space, &device);
    assert_ok(problem_set(&out->problem, "n", value_int(TUNED_N * (int64_t)(index + 1)), &err) &&
              problem_finish(&out->problem, &err));
}

const outcome *virtual_tune(scenario s) {
    static double unix_time = 1e9;
    s.jobs = s.jobs ? s.jobs : 4;
    s.problems = s.problems ? s.problems : 1;
    memset(&world, 0, sizeof world);
    world.scenario = s;
    world.database.path = database_path;
    for (size_t i = 0; i < s.problems; i++)
        make_goal(&world.outcome.goals[i], i);
    loop_settings settings = {.budget_s = s.budget_s,
                              .budget_is_soft = s.budget_is_soft,
                              .unix_offset = unix_time,
                              .trial_limit = s.trial_limit ? s.trial_limit : SIZE_MAX,
                              .strategy = s.strategy,
                              .seed = s.seed,
                              .jobs = s.jobs,
                              .device_count = 1,
                              .act = act,
                              .context = &world.outcome};
    world.loop = loop_create(&settings, world.outcome.goals, s.problems);
    while (!loop_is_done(world.loop)) {
        assert_true(world.now < 2 * s.budget_s + 10 + 3 * s.budget_is_soft * s.compile_s);
        send_what_is_due();
    }
    assert_int_equal(world.run_count, 0);
    if (loop_error(world.loop))
        world.outcome.error = *loop_error(world.loop);
    world.outcome.ended_at = world.now;
    unix_time += world.now + 1;
    loop_destroy(world.loop);
    db_close(world.database.handle);
    return &world.outcome;
}

int virtual_count_trials(const char *condition) {
    char query[200];
    sqlite3 *file;
    sqlite3_stmt *counting;
    snprintf(query, sizeof query, "SELECT count(*) FROM trials WHERE %s", condition);
    assert_int_equal(sqlite3_open(database_path, &file), SQLITE_OK);
    assert_int_equal(sqlite3_prepare_v2(file, query, -1, &counting, NULL), SQLITE_OK);
    assert_int_equal(sqlite3_step(counting), SQLITE_ROW);
    int count = sqlite3_column_int(counting, 0);
    sqlite3_finalize(counting);
    sqlite3_close(file);
    return count;
}

int virtual_set_up(void **state) {
    (void)state;
    snprintf(database_path, sizeof database_path, "/tmp/kerf-loop-XXXXXX");
    return close(mkstemp(database_path)) ||
           !space_from_bundle(BUNDLE, "", BACKEND_OPENCL, KERF_KERNEL_TIME, &tuned_space, &err);
}

int virtual_tear_down(void **state) {
    (void)state;
    space_close(tuned_space);
    return unlink(database_path);
}
