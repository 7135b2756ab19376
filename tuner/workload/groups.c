/* Chooses the devices, and groups those of one model. */
#include "tuner/compile/compile.h"
#include "tuner/executor/compile_pool.h"
#include "tuner/tune_api/listener.h"
#include "tuner/workload/workload.h"

#include <math.h>
#include <string.h>

size_t workload_default_jobs(const workload *w) {
    const double most = 64, context_bytes = 2e9; /* of a GPU's memory, for each OpenCL compiler */
    double jobs = fmin((double)available_cores(), most);
    for (const device_group *g = w->groups; g < w->groups + w->group_count; g++) {
        const device_info *device = g->devices[0];
        if (compiler_needs_context(device->model.backend) && !device->model.is_cpu)
            jobs = fmin(jobs, ceil((double)device->memory_bytes / context_bytes));
    }
    return (size_t)fmax(jobs, 1);
}

static bool has_compiler(const workload *w, const device_info *device, kerf_error *err) {
    *err = catalog_compiler(w->catalog, device)->why_none;
    return err->code == KERF_OK;
}

/* One that has a compiler. A note names it if it is a guess. */
static bool choose_device(workload *w, const char *selector, unsigned backends,
                          const device_info **out, kerf_error *err) {
    kerf_error ignored;
    if (!catalog_select(w->catalog, selector, backends, out, err))
        return false;
    if (!has_compiler(w, *out, err)) {
        unsigned others = backends & ~(1u << (*out)->model.backend);
        if (selector || !catalog_select(w->catalog, NULL, others, out, &ignored))
            return false;
        listener_note(w->listener,
                      "%s; falling back to OpenCL, so give `device` opencl to other commands too",
                      err->message);
    }
    if (!selector)
        listener_note(w->listener, "using %s, %s%s", device_id(*out).string, (*out)->model.name,
                      (*out)->model.is_cpu ? " (the CPU: no GPU was found)" : "");
    return true;
}

static void join_group(workload *w, const device_info *device) {
    device_group *g = w->groups;
    while (g < w->groups + w->group_count && !model_same(&g->devices[0]->model, &device->model))
        g++;
    w->group_count += g == w->groups + w->group_count;
    g->devices[g->device_count++] = device;
}

bool workload_form_groups(workload *w, const char *selector, unsigned backends, kerf_error *err) {
    const device_info *devices[MAX_DEVICES];
    size_t count = 1;
    bool all = selector && strcasecmp(selector, "all") == 0;
    if (all ? !catalog_select_all(w->catalog, backends, devices, &count, err)
            : !choose_device(w, selector, backends, devices, err))
        return false;
    if (!(w->groups = arena_array(&w->memory, count, sizeof *w->groups)))
        return fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        if (all && !has_compiler(w, devices[i], err))
            return false;
        if (all)
            listener_note(w->listener, "using %s, %s", device_id(devices[i]).string,
                          devices[i]->model.name);
        join_group(w, devices[i]);
    }
    return true;
}
