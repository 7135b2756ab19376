#include "tuner/bench/sheet.h"

#include "tuner/executor/builds.h"
#include "tuner/lookup/served.h"

#include <string.h>

static sheet_row *add_row(sheet *s, const char *kind, const char *name, const value_index *config) {
    sheet_row *row = &s->rows[s->row_count++];
    row->kind = kind;
    row->name = name;
    memcpy(row->config, config, s->goal->problem.space->parameter_count * sizeof *config);
    return row;
}

static bool choose_rows(const bench_tools *tools, bool with_presets, sheet *s, kerf_error *err) {
    const problem *p = &s->goal->problem;
    const space *sp = p->space;
    value_index config[MAX_PARAMETERS];
    kerf_error ignored;
    if (!(s->rows = arena_array(tools->memory, MAX_CONFIGS, sizeof *s->rows)))
        return fail_memory(err);
    for (size_t i = 0; i < sp->preset_count && s->row_count < MAX_CONFIGS - 2; i++)
        if (with_presets && recipe_is_possible(p, sp->presets[i].config, &ignored))
            add_row(s, "preset", sp->presets[i].name, sp->presets[i].config);
    if (!recipe_default(p, config, err))
        return false;
    s->served = s->usual = add_row(s, "default", "default", config);
    served_config chosen;
    bool ok = served_find(tools->database, p, &chosen, err);
    s->match = chosen.match;
    if (ok && chosen.match != KERF_MATCH_DEFAULT)
        s->served = add_row(s, "winner", "winner", chosen.config);
    return ok;
}

bool bench_compile_ahead(bench_tools *tools, const problem *p, const measure_request *request,
                         kerf_error *err) {
    build_list builds = {.pool = tools->compilers, .device = tools->device};
    bool ok = true;
    for (size_t i = 0; ok && i < request->count; i++)
        ok = builds_add(&builds, i, p, request->configs[i]) || fail_memory(err);
    for (finished_build built; ok && builds.first && !cancel_is_due(tools->runner.cancel);)
        if (!builds_take_finished(&builds, &built))
            wakeup_wait(&tools->wakeup);
    builds_cancel(&builds, true);
    return ok;
}

/* Rows with one configuration share its time, so that noise cannot pass for a gain. */
static size_t enter(measure_request *request, const value_index *config) {
    size_t place = 0;
    while (place < request->count &&
           memcmp(request->configs[place], config, sizeof *request->configs) != 0)
        place++;
    memcpy(request->configs[place], config, sizeof *request->configs);
    request->count += place == request->count;
    return place;
}

static bool race_rows(bench_tools *tools, run_input input, sheet *s, kerf_error *err) {
    measure_request request = {.mode = MEASURE_RACE, .seconds = 1};
    measurement results[MAX_CONFIGS];
    size_t places[MAX_CONFIGS];
    for (size_t i = 0; i < s->row_count; i++)
        places[i] = enter(&request, s->rows[i].config);
    if (!bench_compile_ahead(tools, &s->goal->problem, &request, err) ||
        runner_measure(&tools->runner, input, &request, results, err) != RUN_DONE)
        return false;
    for (size_t i = 0; i < s->row_count; i++)
        s->rows[i].result = results[places[i]];
    if (s->served->result.status != TRIAL_OK) {
        s->served = s->usual;
        s->match = KERF_MATCH_DEFAULT;
    }
    return s->served->result.status == TRIAL_OK ||
           fail(err, KERF_LAUNCH_FAILED,
                "the default is %s, and no right winner is stored; run kerf tune. %s",
                TRIAL_STATUS_NAMES[s->usual->result.status], s->usual->result.message);
}

bool sheet_measure(bench_tools *tools, const goal *g, data_source source, sheet *out,
                   kerf_error *err) {
    const problem *p = &g->problem;
    *out = (sheet){.goal = g,
                   .bytes = problem_work(p, p->space->work_bytes),
                   .flop = problem_work(p, p->space->work_flop),
                   .pixels = problem_work(p, p->space->work_pixels)};
    test_case on = {.problem = *p};
    /* A network has dozens of layers, and its table has no place for presets. */
    bool with_presets = !g->is_layer;
    if (!find_reference_config(p, on.reference_config, err) ||
        !choose_rows(tools, with_presets, out, err))
        return false;
    data_set data;
    run_input input = {&on, &data.own};
    bool ok =
        data_set_open(&data, p, on.reference_config, source, ++tools->data_sets, err) &&
        race_rows(tools, input, out, err) &&
        runner_break_down(&tools->runner, input, out->served->config, &out->parts, err) == RUN_DONE;
    data_set_close(&data);
    return ok || fail_at(err, "%s", g->label);
}
