#include "tuner/executor/sweep.h"

#include "base/call.h"

#include <math.h>
#include <string.h>

bool sweep_make_request(const kerf_sweep_options *sweep, const problem *p, sweep_request *out,
                        kerf_error *err) {
    const space *s = p->space;
    size_t total = 0, bytes;
    *out = (sweep_request){.samples = sweep->samples};
    for (size_t i = 0; i < sweep->output_count; i++) {
        const char *name = sweep->output_names[i];
        int index = name ? space_find_buffer(s, name) : -1;
        if (index < 0 || !buffer_is_output(&s->buffers[index]) ||
            buffer_type_is_tuned(&s->buffers[index]))
            return fail_input(err, "`output_names`: %s has no output \"%s\" of a fixed type",
                              s->name, name ? name : "");
        if (!problem_buffer_bytes(p, &s->buffers[index], &bytes, err))
            return false;
        total += bytes;
        out->outputs |= UINT64_C(1) << index;
    }
    return total <= KERF_MAX_SWEPT_BYTES ||
           fail_input(err, "the outputs to be handed over take %s, and the limit is %s",
                      bytes_text((double)total).string, bytes_text(KERF_MAX_SWEPT_BYTES).string);
}

static void list_choices(const space *s, const value_index *config, size_t *out) {
    for (size_t i = 0; i < s->parameter_count; i++)
        out[i] = config[i];
}

static bool caller_allows(const void *context, const space *s, const value_index *config) {
    const kerf_sweep_options *sweep = context;
    size_t choices[MAX_PARAMETERS];
    list_choices(s, config, choices);
    locale_t locale = call_suspend();
    int allowed = sweep->allows(sweep->tuning.listener.context, choices);
    uselocale(locale);
    return allowed != 0;
}

domain_filter sweep_filter(const kerf_sweep_options *sweep) {
    return (domain_filter){.allows = sweep->allows ? caller_allows : NULL, .context = sweep};
}

static double hand_over(const group_run *g, const value_index *config, kerf_trial trial) {
    const kerf_sweep_options *sweep = g->shared->settings->sweep;
    const goal *own = g->open.goal;
    size_t choices[MAX_PARAMETERS];
    list_choices(own->problem.space, config, choices);
    trial.choices = choices;
    trial.device = own->problem.device.name;
    trial.configurations = own->result.configurations;
    locale_t locale = call_suspend();
    double cost = sweep->trial(sweep->tuning.listener.context, &trial);
    uselocale(locale);
    return cost;
}

/* False unless the worker sent just what was asked for. */
static bool split_returned(const group_run *g, const text *returned, kerf_array *outputs,
                           kerf_trial *trial) {
    const sweep_request *asked = &g->shared->settings->sweep_request;
    const problem *p = &g->open.data.problem;
    size_t used = asked->samples * sizeof(double), bytes;
    kerf_error ignored;
    trial->samples_ms = (const double *)(const void *)returned->data;
    trial->sample_count = asked->samples;
    trial->outputs = outputs;
    for (size_t i = 0; i < p->space->buffer_count && used <= returned->length; i++) {
        const buffer *b = &p->space->buffers[i];
        if (!(asked->outputs >> i & 1) || !problem_buffer_bytes(p, b, &bytes, &ignored))
            continue;
        outputs[trial->output_count++] = (kerf_array){b->name, returned->data + used, bytes};
        used += bytes;
    }
    return used == returned->length;
}

void sweep_report_run(group_run *g, queued_run *run) {
    measurement *m = run->results;
    if (run->order.kind != RUN_MEASURE || run->request.mode != MEASURE_SCREEN ||
        run->report.outcome != RUN_DONE || m->status != TRIAL_OK)
        return;
    kerf_array outputs[MAX_BUFFERS];
    kerf_trial trial = {.status = TRIAL_STATUS_NAMES[TRIAL_OK],
                        .message = "",
                        .compile_ms = run->request.compile_ms,
                        .verify_ms = 1e3 * m->verify_s,
                        .timing_ms = 1e3 * m->timing_s};
    if (!split_returned(g, &run->returned, outputs, &trial)) {
        *m = measurement_failure(TRIAL_CRASHED, "the worker's reply was damaged");
        return;
    }
    double cost = hand_over(g, run->request.configs[0], trial);
    if (cost > 0 && isfinite(cost))
        m->time_ms = cost;
}

void sweep_report_failure(group_run *g, const trial_update *trial) {
    if (trial->row.status != TRIAL_OK)
        hand_over(g, trial->config,
                  (kerf_trial){.status = TRIAL_STATUS_NAMES[trial->row.status],
                               .message = trial->row.message,
                               .compile_ms = trial->row.compile_ms});
}
