#include "tuner/measure/swept.h"

#include <stdlib.h>

static bool return_output(testbed *t, size_t index, text *returned, kerf_error *err) {
    const backend *gpu = t->ctx->backend;
    size_t bytes = t->buffers[index].bytes;
    void *contents = malloc(bytes);
    bool ok = (contents || fail_memory(err)) &&
              gpu->download(t->helpers->queue, contents, t->live[index], 0, bytes, err) &&
              gpu->finish(t->helpers->queue, err);
    if (ok)
        text_append(returned, contents, bytes);
    free(contents);
    return ok;
}

bool sweep_config(testbed *t, loaded_config *c, measurement *out, text *returned, kerf_error *err) {
    const sweep_request *sweep = &t->settings.sweep;
    double samples[MAX_SWEEP_SAMPLES];
    for (size_t i = 0; i < sweep->samples; i++) {
        if (!config_run_timed(t, c, false, err))
            return false;
        samples[i] = c->last_run_ms;
    }
    text_append(returned, (const char *)samples, sweep->samples * sizeof *samples);
    measurement_summarise(out, samples, (int)sweep->samples);
    for (size_t i = 0; i < MAX_BUFFERS; i++)
        if (sweep->outputs >> i & 1 && !return_output(t, i, returned, err))
            return false;
    return !returned->failed || fail_memory(err);
}
