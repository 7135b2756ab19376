#include "cli/bench/sheet.h"

#include "base/must.h"
#include "cli/interrupt.h"
#include "tuner/lookup/served.h"

#include <stdlib.h>
#include <string.h>

static sheet_row *add_row(sheet *s, const char *kind, const char *name, const value_index *config) {
    sheet_row *row = &s->rows[s->row_count++];
    row->kind = kind;
    row->name = name;
    memcpy(row->config, config, s->goal->problem.space->parameter_count * sizeof *config);
    return row;
}

static bool choose_rows(const bench_tools *tools, sheet *s, kerf_error *err) {
    const problem *p = &s->goal->problem;
    const space *sp = p->space;
    value_index config[MAX_PARAMETERS];
    kerf_error ignored;
    s->rows = must(arena_array(tools->memory, MAX_CONFIGS, sizeof *s->rows));
    for (size_t i = 0; i < sp->preset_count && s->row_count < MAX_CONFIGS - 2; i++)
        if (recipe_is_possible(p, sp->presets[i].config, &ignored))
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

/* On every core, where the run worker would take them one by one. It reports any failure. */
static void compile_ahead(const bench_tools *tools, const sheet *s) {
    const build **builds = NULL;
    size_t count = 0;
    for (size_t i = 0; i < s->row_count; i++) {
        recipe r;
        kerf_error ignored;
        bool made = recipe_make(&s->goal->problem, s->rows[i].config, &r, &ignored);
        for (size_t j = 0; made && j < r.program_count; j++) {
            builds = must(arena_grow(tools->memory, builds, count, sizeof *builds));
            builds[count++] = pool_submit(tools->compilers, tools->device, &r.programs[j], NULL);
        }
        recipe_free(&r);
    }
    for (size_t i = 0; i < count; i++)
        for (uint64_t seen;
             seen = pool_news(tools->compilers), !builds[i]->done && !interrupt_was_requested();)
            pool_wait(tools->compilers, seen);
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

static bool race_rows(const bench_tools *tools, sheet *s, kerf_error *err) {
    measure_request request = {.mode = MEASURE_RACE, .seconds = 1};
    measurement results[MAX_CONFIGS];
    size_t places[MAX_CONFIGS];
    for (size_t i = 0; i < s->row_count; i++)
        places[i] = enter(&request, s->rows[i].config);
    if (runner_measure(tools->runner, &request, results, err) != RUN_DONE)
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

bool sheet_measure(const bench_tools *tools, const goal *g, sheet *out, kerf_error *err) {
    const problem *p = &g->problem;
    *out = (sheet){.goal = g,
                   .bytes = problem_work(p, p->space->work_bytes),
                   .flop = problem_work(p, p->space->work_flop),
                   .pixels = problem_work(p, p->space->work_pixels)};
    value_index reference[MAX_PARAMETERS];
    if (!goal_reference_config(g, reference, err) || !choose_rows(tools, out, err))
        return false;
    compile_ahead(tools, out);
    assignment work = goal_assignment(g, reference);
    runner_assign(tools->runner, &work);
    bool ok = race_rows(tools, out, err) &&
              runner_break_down(tools->runner, out->served->config, &out->parts, err) == RUN_DONE;
    free((void *)work.image);
    return ok || fail_at(err, "%s", g->label);
}
