/* kerf_sweep() */
#include "tuner/executor/sweep.h"
#include "tuner/formats/options.h"
#include "tuner/tune_api/tuning_call.h"

static const double NO_BUDGET_S = 1e9;
enum { USUAL_SAMPLES = 7 };
_Static_assert(KERF_MAX_SAMPLES == MAX_SWEEP_SAMPLES, "the worker has room for every sample");

static bool check_options(const kerf_problem *asked, const kerf_sweep_options *options,
                          kerf_error *err) {
    if (!asked || !asked->request.space || asked->suite || asked->both_objectives ||
        asked->request.objective != KERF_KERNEL_TIME)
        return fail_input(err, "a sweep is of one space's kernel time, at one size");
    if (!options->trial)
        return fail_input(err, "`trial` is NULL, so the results would go nowhere");
    if (options->samples > KERF_MAX_SAMPLES)
        return fail_input(err, "`samples` is above %d", KERF_MAX_SAMPLES);
    if (options->output_count > MAX_BUFFERS || (options->output_count && !options->output_names))
        return fail_input(err, "`output_names` is NULL, or has more than %d", MAX_BUFFERS);
    return options_check_reserved(options->reserved, err);
}

static void write_results(const workload *w, text *out) {
    text_add(out, "{\"results\":[");
    for (size_t i = 0, written = 0; i < w->group_count; i++)
        for (size_t j = 0; j < w->groups[i].goal_count; j++) {
            const goal *own = &w->groups[i].goals[j];
            text_add(out, written++ ? ",{\"device\":" : "{\"device\":");
            text_json_string(out, own->problem.device.name);
            text_printf(out, ",\"ended_by\":\"%s\",\"unjudged\":%zu,\"unjudged_cause\":",
                        STOP_REASON_NAMES[own->result.stop], own->result.unjudged);
            text_json_string(out, own->result.unjudged_cause);
            text_add(out, "}");
        }
    text_add(out, "]}\n");
}

static bool sweep(tuning_call *call, const kerf_sweep_options *options, char **json,
                  kerf_error *err) {
    workload *w = &call->work;
    executor_settings *settings = &call->settings;
    if (!sweep_make_request(options, &w->groups->goals->problem, &settings->sweep_request, err))
        return false;
    settings->sweep = options;
    settings->loop.is_sweep = true;
    if (!settings->loop.budget_s)
        settings->loop.budget_s = NO_BUDGET_S;
    bool ok = tuning_call_conclude(
        call, executor_run(w->groups, w->group_count, w->catalog, settings, err), err);
    if (!ok && err->code == KERF_CANCELLED)
        error_set(err, KERF_CANCELLED, "interrupted");
    text results = {0};
    write_results(w, &results);
    return hand_over_anyway(&results, json, ok, err);
}

kerf_status kerf_sweep(const kerf_problem *asked, const kerf_sweep_options *options, char **json,
                       kerf_error *err) {
    api_call entry;
    tuning_call call = {0};
    kerf_sweep_options own = options ? *options : (kerf_sweep_options){0};
    own.samples = own.samples ? own.samples : USUAL_SAMPLES;
    call_begin(&entry);
    if (json)
        *json = NULL;
    bool ok = check_options(asked, &own, &entry.err) &&
              tuning_call_open(&call, asked, 1, &own.tuning, UNSIZED_IS_OWN_SIZE, &entry.err) &&
              sweep(&call, &own, json, &entry.err);
    tuning_call_close(&call);
    return call_end(&entry, ok, err);
}
