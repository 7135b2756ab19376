#include "tuner/tune_api/gate.h"

#include "tuner/bench/baseline.h"
#include "tuner/bench/gate.h"
#include "tuner/formats/options.h"

#include <math.h>

static const double USUAL_MAX_SLOWDOWN = 0.05;

/* `baselines` has one for each of the workload's spaces. */
static bool find_baselines(const tuning_call *call, db *database, space **baselines,
                           gate_result *results, kerf_error *err) {
    const workload *w = &call->work;
    int kind = BASELINE_PREVIOUS;
    if (!options_choose("against", call->options.against, BASELINE_NAMES, BASELINE_KIND_COUNT,
                        &kind, err))
        return false;
    bool has_any = false, has_unchanged = false;
    for (size_t i = 0; i < w->space_count; i++) {
        baseline_absence absence;
        if (!baseline_open(database, w->spaces[i].space, (baseline_kind)kind, &baselines[i],
                           &absence, err))
            return false;
        bool is_unchanged = absence != BASELINE_WAS_NEVER_STORED;
        has_any |= baselines[i] || absence == BASELINE_HAS_SAME_CODE;
        has_unchanged |= is_unchanged;
        for (size_t k = 0; k < w->groups->goal_count; k++)
            if (w->groups->goals[k].problem.space == w->spaces[i].space)
                results[k] = (gate_result){.goal = &w->groups->goals[k],
                                           .baseline = baselines[i],
                                           .verdict = is_unchanged ? GATE_UNCHANGED : GATE_NEW};
    }
    return has_any ||
           fail_input(err, "`against`: %s holds no earlier version of %s for %s%s", call->db_path,
                      w->spaces->space->name, BACKEND_NAMES[w->spaces->space->backend],
                      has_unchanged ? ", only this one; `against` stored lets that pass"
                                    : "; tune one first");
}

static bool judge_all(const gate_result *results, size_t count, kerf_error *err) {
    size_t slower = 0, wrong = 0;
    for (size_t i = 0; i < count; i++) {
        slower += results[i].verdict == GATE_SLOWER;
        wrong += results[i].verdict == GATE_WRONG;
    }
    return slower + wrong == 0 ||
           fail(err, KERF_LAUNCH_FAILED, "of %zu problem%s, %zu got slower and %zu went wrong",
                count, plural(count), slower, wrong);
}

static bool compare_all(const tuning_call *call, bench_tools *tools, gate_result *results,
                        char **json, kerf_error *err) {
    const workload *w = &call->work;
    const device_group *group = w->groups;
    double limit = call->options.max_slowdown ? call->options.max_slowdown : USUAL_MAX_SLOWDOWN;
    if (!(limit > 0 && isfinite(limit)))
        return fail_input(err, "`max_slowdown` must be a number from 0 up");
    size_t done = 0;
    bool ok = true;
    for (; ok && done < group->goal_count; done += ok) {
        if (!results[done].baseline)
            continue;
        listener_note(w->listener, "comparing %s, %zu of %zu", results[done].goal->label, done + 1,
                      group->goal_count);
        ok = gate_compare(tools, group->sources[done], limit, &results[done], err);
    }
    if (listener_is_cancelled(w->listener))
        return fail(err, KERF_CANCELLED, "interrupted");
    ok = ok && judge_all(results, done, err);
    text out = {0};
    gate_write_json(results, done, limit, ok, &out);
    return hand_over_anyway(&out, json, ok, err);
}

bool gate_run(tuning_call *call, bench_tools *tools, char **json, kerf_error *err) {
    workload *w = &call->work;
    gate_result *results = arena_array(&w->memory, w->groups->goal_count, sizeof *results);
    space **baselines = arena_array(&w->memory, w->space_count, sizeof *baselines);
    if (!results || !baselines)
        return fail_memory(err);
    bool ok = find_baselines(call, tools->database, baselines, results, err) &&
              compare_all(call, tools, results, json, err);
    for (size_t i = 0; i < w->space_count; i++)
        space_close(baselines[i]);
    return ok;
}
