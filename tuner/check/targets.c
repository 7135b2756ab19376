#include "tuner/check/targets.h"

#include "tuner/backend/devices.h"
#include "tuner/compile/compile.h"
#include "tuner/formats/options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The most that a block can opt in to, from the CUDA programming guide. */
static int64_t shared_kilobytes(long capability) {
    static const long known[][2] = {{70, 96},  {72, 96},   {75, 64},   {80, 163}, {87, 163},
                                    {90, 227}, {100, 227}, {103, 227}, {110, 227}};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i][0] == capability)
            return known[i][1];
    return capability < 70 ? 48 : 99;
}

static bool assume_cuda(const char *arch, target *out, kerf_error *err) {
    char *end, name[64];
    long capability = strtol(arch + (strncasecmp(arch, "sm_", 3) == 0 ? 3 : 0), &end, 10);
    if (capability < 30 || capability > 999 || (*end && (end[1] || !strchr("af", *end))))
        return fail_input(err, "`arch` %s: expected an architecture such as sm_90", arch);
    snprintf(name, sizeof name, "an sm_%ld%s GPU", capability, end);
    *out = (target){.device = {.model = model_assumed(BACKEND_CUDA, name), .ordinal = -1},
                    .assumed = true};
    device_model *model = &out->device.model;
    snprintf(model->arch, sizeof model->arch, "sm_%ld%s", capability, end);
    model->max_shared = 1024 * shared_kilobytes(capability);
    return true;
}

static void find_opencl(bool count_only, target *out) {
    const device_info *found;
    *out = (target){.device = {.model = model_assumed(BACKEND_OPENCL, "any OpenCL GPU")},
                    .assumed = true};
    if (!count_only && devices_select(NULL, 1u << BACKEND_OPENCL, &found, &out->no_compiler))
        *out = (target){.device = *found};
}

bool targets_choose(const target_request *request, unsigned backends, target out[BACKEND_COUNT],
                    size_t *count, kerf_error *err) {
    const char *selector = request->device, *arch = request->arch;
    bool count_only = request->count_only;
    const device_info *found;
    int only = -1;
    *count = 0;
    if (!options_choose("backend", request->backend, BACKEND_NAMES, BACKEND_COUNT, &only, err))
        return false;
    backends &= only < 0 ? ~0u : 1u << only;
    if (!backends)
        return fail_input(err, "`backend` %s: the space has no source for it", request->backend);
    if (arch && (selector || !(backends >> BACKEND_CUDA & 1)))
        return fail_input(err, "`arch` needs a CUDA source, and no `device`");
    if (selector && !devices_select(selector, backends, &found, err))
        return false;
    if (selector)
        out[(*count)++] = (target){.device = *found};
    if (!selector && backends >> BACKEND_CUDA & 1 &&
        !assume_cuda(arch ? arch : "sm_90", &out[(*count)++], err))
        return false;
    if (!selector && !arch && backends >> BACKEND_OPENCL & 1)
        find_opencl(count_only, &out[(*count)++]);
    char compiler[COMPILER_NAME_BYTES];
    for (target *t = out; !count_only && t < out + *count; t++)
        if (t->no_compiler.code == KERF_OK)
            compiler_identify(&t->device, compiler, &t->no_compiler);
    return true;
}
