/* The runs that a winner gets after its first. They differ in all that a right kernel does not
 * depend on: what it ran on before, the garbage in and around its buffers, and its timing. */
#include "base/clock.h"
#include "tuner/measure/inputs.h"
#include "tuner/measure/verdict.h"

/* Its first run is on other inputs, so that whatever it keeps of that run is wrong for the next. */
static bool run_on_other_inputs(testbed *t, loaded_config *c, kerf_error *err) {
    const space *s = t->problem.space;
    for (size_t i = 0; i < s->buffer_count; i++) {
        testbed_buffer *own = &t->buffers[i];
        size_t unit = type_bytes(own->layout.type) * (s->buffers[i].pitch ? own->layout.pitch : 1),
               half = own->bytes / unit / 2 * unit;
        if (own->input && half && !t->request.given_input[i] &&
            input_can_be_shuffled(&s->buffers[i]) &&
            !t->ctx->backend->upload(t->helpers->queue, input_home(own)->data,
                                     (char *)own->input + own->bytes - half, half, err))
            return false;
    }
    return config_run(t, c, (run_conditions){0}, err);
}

static bool check_runs(testbed *t, loaded_config *c, int runs, double deadline, measurement *out,
                       kerf_error *err) {
    for (int run = 2; run <= runs && out->status == TRIAL_OK; run++) {
        if (run > 2 && clock_now() > deadline)
            break;
        run_conditions conditions = {
            .large_garbage = run % 2 == 0, .disturbed = true, .with_traffic = run % 3 != 2};
        if (!config_run(t, c, conditions, err) || !verdict_on_run(t, c, out, err))
            return false;
        out->samples = run;
    }
    if (out->status != TRIAL_OK)
        verdict_prefix(
            out,
            "right at first, but not on run %d (a race, state kept from run to run, or a read of memory that it has not written?)",
            out->samples);
    return true;
}

bool verdict_on_more_runs(testbed *t, const value_index *config, loaded_config *c, int runs,
                          double deadline, measurement *out, kerf_error *err) {
    config_unload(c);
    bool ok = config_load(t, config, false, c, err) && run_on_other_inputs(t, c, err) &&
              testbed_change_input_guards(t, true, err) &&
              check_runs(t, c, runs, deadline, out, err);
    if (!ok && err->code == KERF_DEVICE_LOST)
        return false;
    kerf_error later;
    bool repaired;
    return testbed_change_input_guards(t, false, ok ? err : &later) && ok &&
           (out->status == TRIAL_OK || testbed_repair(t, &repaired, err));
}
