/* Whether a device can hold a problem, with the copies that verifying needs. */
#include "tuner/measure/guarded.h"
#include "tuner/plan/recipe.h"
#include "tuner/workload/workload.h"

static bool check_bytes(const device_info *device, const space *s, const size_t *bytes,
                        kerf_error *err) {
    double total = device->model.is_cpu ? 0 : 2.0 * (double)device->cache_bytes;
    for (size_t i = 0; i < s->buffer_count; i++) {
        const buffer *b = &s->buffers[i];
        /* Beside each buffer: its expected contents, its contents before a run, its bands. */
        int copies =
            1 + buffer_is_output(b) + (b->role == ROLE_INOUT) + (s->objective == KERF_END_TO_END);
        if (device->shares_host_memory) /* the host's are here too */
            copies += buffer_is_input(b) + buffer_is_output(b);
        total += copies * (double)bytes[i];
        if (guarded_bytes(bytes[i]) > device->max_allocation)
            return fail(
                err, KERF_NO_MEMORY,
                "the buffer %s takes %s and the guards around it, but %s allows %s in one piece; use a smaller size",
                b->name, bytes_text((double)bytes[i]).string, device->model.name,
                bytes_text((double)device->max_allocation).string);
    }
    if (total <= 0.95 * (double)device->memory_bytes)
        return true;
    return fail(
        err, KERF_NO_MEMORY,
        "with the copies that verifying needs it takes %s, but %s has %s; use a smaller size",
        bytes_text(total).string, device->model.name,
        bytes_text((double)device->memory_bytes).string);
}

/* Sizes alone can rule a problem out, before any launch is looked at. */
bool check_fit(const device_info *device, const problem *p, kerf_error *err) {
    const space *s = p->space;
    size_t external[MAX_BUFFERS] = {0};
    value_index config[MAX_PARAMETERS];
    for (size_t i = 0; i < s->buffer_count; i++)
        if (buffer_is_external(&s->buffers[i]) &&
            !problem_buffer_bytes(p, &s->buffers[i], &external[i], err))
            return fail_at(err, "%s", s->origin);
    if (!check_bytes(device, s, external, err) || !recipe_default(p, config, err))
        return false;
    recipe usual;
    bool ok = recipe_outline(p, config, &usual, err) &&
              check_bytes(device, s, usual.schedules[0].store_bytes, err);
    recipe_free(&usual);
    return ok;
}
