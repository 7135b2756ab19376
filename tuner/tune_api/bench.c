/* kerf_bench() */
#include "tuner/bench/sheet_json.h"
#include "tuner/executor/job.h"
#include "tuner/tune_api/gate.h"

/* After an interrupt, the problems that were finished still count. */
static bool measure_all(bench_tools *tools, const workload *w, sheet *sheets, size_t *done,
                        kerf_error *err) {
    const device_group *group = w->groups;
    limits_reply measured;
    bool ok = runner_measure_limits(&tools->runner, &measured, err) == RUN_DONE;
    while (ok && *done < group->goal_count && !listener_is_cancelled(w->listener)) {
        const goal *g = &group->goals[*done];
        listener_note(w->listener, "measuring %s, %zu of %zu", g->label, *done + 1,
                      group->goal_count);
        ok = sheet_measure(tools, g, group->sources[*done], &sheets[*done], err);
        sheets[*done].limits = (limits){measured.gflops, measured.gb_per_s};
        *done += ok;
    }
    if (*done < group->goal_count && listener_is_cancelled(w->listener))
        return fail(err, KERF_CANCELLED, "interrupted after %zu of %zu problems", *done,
                    group->goal_count);
    return ok;
}

static bool fill_sheets(workload *w, bench_tools *tools, char **json, kerf_error *err) {
    sheet *sheets = arena_array(&w->memory, w->groups->goal_count, sizeof *sheets);
    size_t done = 0;
    bool ok = sheets ? measure_all(tools, w, sheets, &done, err) : fail_memory(err);
    if (done == 0)
        return ok;
    text out = {0};
    sheets_write_json(sheets, done, w->groups->sources->asked->suite && w->space_count == 1 && ok,
                      &out);
    return hand_over_anyway(&out, json, ok, err);
}

static bool bench(tuning_call *call, char **json, kerf_error *err) {
    workload *w = &call->work;
    const executor_settings *settings = &call->settings;
    const device_info *device = w->groups->devices[0];
    bench_tools tools = {.memory = &w->memory, .device = device, .wakeup = WAKEUP_INITIALIZER};
    open_message setup = {.request = {.device = *device,
                                      .timeouts = settings->timeouts,
                                      .warm_cache = settings->warm_cache}};
    runner_init(&tools.runner, &setup, catalog_take_worker(w->catalog, device->model.backend));
    tools.runner.cancel = cancel_by_listener(w->listener);
    bool ok =
        (db_open(call->db_path, DB_READ, &tools.database, err) || err->code == KERF_NOT_FOUND) &&
        (tools.compilers = pool_create(&w->catalog->worker, settings->loop.jobs,
                                       settings->timeouts.compile_s, &tools.wakeup, err)) &&
        (call->options.against ? gate_run(call, &tools, json, err)
                               : fill_sheets(w, &tools, json, err));
    runner_free(&tools.runner);
    pool_destroy(tools.compilers);
    db_close(tools.database);
    return ok;
}

kerf_status kerf_bench(const kerf_problem *problems, size_t count, const kerf_tune_options *options,
                       char **json, kerf_error *err) {
    api_call entry;
    tuning_call call = {0};
    call_begin(&entry);
    if (json)
        *json = NULL;
    const char *device = problems && count ? problems->request.device : NULL;
    unsized_meaning unsized =
        options && options->against ? UNSIZED_IS_EVER_STORED : UNSIZED_IS_OWN_SIZE;
    bool ok = (!device || strcasecmp(device, "all") != 0 ||
               fail_input(&entry.err, "bench takes one device at a time")) &&
              tuning_call_open(&call, problems, count, options, unsized, &entry.err) &&
              bench(&call, json, &entry.err);
    tuning_call_close(&call);
    return call_end(&entry, ok, err);
}
