#include "tuner/bench/gate.h"

#include "base/clock.h"
#include "tuner/bench/baseline.h"
#include "tuner/executor/earlier.h"
#include "tuner/executor/problem_rows.h"
#include "tuner/lookup/served.h"
#include "tuner/space/config.h"
#include "tuner/tune/probes.h"
#include "tuner/tune/trials.h"

#include <string.h>

/* The problem under one version. */
typedef struct side {
    test_case own;
    data_set data;
    served_config served;
} side;

typedef struct gate {
    bench_tools *tools;
    side before, after;
    gate_result *result;
    measure_request suspects; /* the new version's configurations that may have been right */
    kerf_error *err;
} gate;

static bool open_side(gate *g, const problem *p, data_source source, side *out) {
    out->own = (test_case){.problem = *p};
    return find_reference_config(p, out->own.reference_config, g->err) &&
           served_find(g->tools->database, p, &out->served, g->err) &&
           data_set_open(&out->data, p, out->own.reference_config, source, ++g->tools->data_sets,
                         g->err);
}

/* False if the other version has no such configuration. */
static bool translate(const problem *from, const value_index *config, const problem *to,
                      value_index *out) {
    text json = {0};
    kerf_error ignored;
    bool is_listed = false;
    config_write_json(from->space, config, &json);
    bool ok = config_adopt(to->space, text_string(&json), out, &is_listed, &ignored);
    text_free(&json);
    return ok && is_listed && recipe_is_possible(to, out, &ignored);
}

static run_outcome measure(gate *g, side *of, const test_case *on, const measure_request *request,
                           measurement *out) {
    run_input input = {on, data_set_arrays(&of->data, on, g->err)};
    return input.arrays ? runner_measure(&g->tools->runner, input, request, out, g->err)
                        : RUN_FAILED;
}

static run_outcome measure_one(gate *g, side *of, const test_case *on, measure_mode mode,
                               const value_index *config, measurement *out) {
    measure_request request = {.mode = mode, .count = 1, .runs = 3, .seconds = 0.05};
    config_copy(on->problem.space, request.configs[0], config);
    return measure(g, of, on, &request, out);
}

/* ---- What is now wrong ---- */

static void add_suspect(gate *g, const value_index *config) {
    const problem *p = &g->after.own.problem;
    measure_request *all = &g->suspects;
    kerf_error ignored;
    for (size_t i = 0; i < all->count; i++)
        if (configs_equal(p->space, all->configs[i], config))
            return;
    if (all->count < MAX_CONFIGS && recipe_is_possible(p, config, &ignored))
        config_copy(p->space, all->configs[all->count++], config);
}

/* The new default, every device's winner, and the best of this device's other trials. */
static bool list_suspects(gate *g) {
    const problem *before = &g->before.own.problem, *after = &g->after.own.problem;
    earlier_winners winners;
    add_suspect(g, g->result->after);
    add_suspect(g, g->after.own.reference_config);
    if (!earlier_find(g->tools->database, after, g->tools->memory, &winners, g->err))
        return false;
    for (size_t i = 0; i < winners.count; i++)
        if (winners.items[i].is_listed)
            add_suspect(g, winners.items[i].config);
    lazy_db database = {.handle = g->tools->database};
    problem_rows rows;
    bool ok = rows_open(&rows, &database, before, g->before.own.reference_config, JUDGE_UNKNOWN,
                        false, g->err);
    value_index config[MAX_PARAMETERS];
    for (size_t i = 0; ok && i < rows.count && g->suspects.count < MAX_CONFIGS; i++)
        if (rows.trials[i].row.servable && translate(before, rows.trials[i].config, after, config))
            add_suspect(g, config);
    rows_close(&rows);
    return ok;
}

static bool make_case(const side *of, const problem *sized, test_case *out) {
    opened_problem described;
    kerf_error ignored;
    data_set_describe(&of->data, &described);
    *out = of->own;
    if (!baseline_problem(sized, of->own.problem.space, &out->problem))
        return false;
    out->against_default =
        described.answer == ANSWER_GIVEN && !same_sizes(&out->problem, &of->own.problem);
    return recipe_is_possible(&out->problem, out->reference_config, &ignored) ||
           recipe_default(&out->problem, out->reference_config, &ignored);
}

/* A failure counts only if the earlier source passes the same run, on this device. */
static bool judge_failure(gate *g, const problem *sized, const value_index *config,
                          const measurement *failure) {
    if (failure->transient)
        return fail(g->err, KERF_LAUNCH_FAILED, "%s", failure->message);
    test_case then;
    value_index old_config[MAX_PARAMETERS];
    measurement seen;
    if (!make_case(&g->before, sized, &then) ||
        !translate(sized, config, &then.problem, old_config) ||
        measure_one(g, &g->before, &then, MEASURE_VERIFY, old_config, &seen) != RUN_DONE ||
        seen.status != TRIAL_OK)
        return true;
    text where = {0};
    problem_describe(sized, &where);
    regression *added = &g->result->regressions[g->result->regression_count++];
    config_copy(sized->space, added->config, config);
    added->failure =
        measurement_failure(failure->status, "at %s: %s", text_string(&where), failure->message);
    text_free(&where);
    return true;
}

static bool check_suspects(gate *g) {
    const problem *p = &g->after.own.problem;
    measurement results[MAX_CONFIGS];
    bool ok = bench_compile_ahead(g->tools, p, &g->suspects, g->err) &&
              measure(g, &g->after, &g->after.own, &g->suspects, results) == RUN_DONE;
    g->result->checked = g->suspects.count;
    for (size_t i = 0; ok && i < g->suspects.count; i++)
        ok = results[i].status == TRIAL_OK ||
             judge_failure(g, p, g->suspects.configs[i], &results[i]);
    return ok;
}

/* An edit often breaks only the edges, which a round size does not show. */
static bool check_small_sizes(gate *g) {
    const problem *p = &g->after.own.problem;
    const value_index *config = g->result->after;
    bool ok = true;
    for (size_t i = 0; ok && !g->result->regression_count && i < probe_small_count(p->space); i++) {
        problem small;
        test_case on;
        measurement seen;
        if (probe_small(p, config, i, &small) && make_case(&g->after, &small, &on) &&
            measure_one(g, &g->after, &on, MEASURE_VERIFY, config, &seen) == RUN_DONE &&
            seen.status != TRIAL_OK)
            ok = judge_failure(g, &small, config, &seen);
    }
    return ok;
}

/* ---- What is now slower ---- */

/* Which goes first changes with every pair, so that drift favours neither. */
static bool time_pair(gate *g, pairs *timed) {
    gate_result *result = g->result;
    for (size_t turn = 0; turn < 2; turn++) {
        bool is_before = (turn + timed->count) % 2 == 0;
        side *of = is_before ? &g->before : &g->after;
        measurement seen;
        run_outcome outcome = measure_one(g, of, &of->own, MEASURE_RACE,
                                          is_before ? result->before : result->after, &seen);
        if (outcome != RUN_DONE)
            return fail_at(g->err, "the %s version", is_before ? "earlier" : "new");
        if (seen.status == TRIAL_OK) {
            (is_before ? timed->before_ms : timed->after_ms)[timed->count] = seen.time_ms;
        } else if (is_before && !seen.transient) {
            result->verdict = GATE_NEW;
            return true;
        } else {
            return fail(g->err, KERF_LAUNCH_FAILED, "the %s version: %s",
                        is_before ? "earlier" : "new", seen.message);
        }
    }
    timed->count++;
    return true;
}

static bool time_in_turns(gate *g, double limit) {
    const double longest_wait_s = 60, start = clock_now();
    gate_result *result = g->result;
    pairs timed = {0};
    for (bool is_enough = false; !is_enough;) {
        if (!time_pair(g, &timed))
            return false;
        if (result->verdict == GATE_NEW)
            return true;
        if (timed.count < LEAST_PAIRS)
            continue;
        result->change = slowdown_of(&timed);
        is_enough = slowdown_is_settled(result->change, limit) || timed.count == MOST_PAIRS ||
                    clock_now() - start > longest_wait_s;
    }
    result->pair_count = timed.count;
    if (result->change.least > limit)
        result->verdict = GATE_SLOWER;
    else if (result->change.greatest > limit)
        result->verdict = GATE_UNCLEAR;
    return true;
}

static void choose_configs(const gate *g) {
    gate_result *result = g->result;
    const side *before = &g->before, *after = &g->after;
    config_copy(result->baseline, result->before, before->served.config);
    if (before->served.match < after->served.match &&
        translate(&before->own.problem, result->before, &after->own.problem, result->after))
        return;
    config_copy(after->own.problem.space, result->after, after->served.config);
    result->is_retuned = after->served.match != KERF_MATCH_DEFAULT;
}

bool gate_compare(bench_tools *tools, data_source source, double max_slowdown, gate_result *out,
                  kerf_error *err) {
    const problem *p = &out->goal->problem;
    problem before;
    out->verdict = baseline_problem(p, out->baseline, &before) ? GATE_OK : GATE_NEW;
    if (out->verdict == GATE_NEW) {
        out->baseline = NULL;
        return true;
    }
    gate g = {
        .tools = tools, .result = out, .suspects = {.mode = MEASURE_VERIFY, .runs = 3}, .err = err};
    bool ok =
        ((out->regressions = arena_array(tools->memory, MAX_CONFIGS, sizeof *out->regressions)) ||
         fail_memory(err)) &&
        open_side(&g, &before, source, &g.before) && open_side(&g, p, source, &g.after);
    if (ok)
        choose_configs(&g);
    ok = ok && list_suspects(&g) && check_suspects(&g) && check_small_sizes(&g) &&
         (out->regression_count || time_in_turns(&g, max_slowdown));
    if (out->regression_count)
        out->verdict = GATE_WRONG;
    data_set_close(&g.before.data);
    data_set_close(&g.after.data);
    return ok || fail_at(err, "%s", out->goal->label);
}
