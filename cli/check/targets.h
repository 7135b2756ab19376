/* The devices, real or assumed, that `kerf check` checks a space for. */
#pragma once

#include "cli/args.h"
#include "tuner/backend/backend.h"

extern const flag FLAG_ARCH, FLAG_COUNT_ONLY;

typedef struct target {
    device_info device;
    bool assumed;
    kerf_error no_compiler; /* KERF_OK if it has one, or if none was looked for */
} target;

/* One for --device or --arch, else one for each of `backends`. With --count-only and no --device,
 * no driver or compiler is loaded. */
bool targets_choose(const args *given, unsigned backends, target out[BACKEND_COUNT], size_t *count,
                    kerf_error *err);
