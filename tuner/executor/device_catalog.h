/* The machine's devices, as workers list them. A back end is listed only if an answer needs it. */
#pragma once

#include "base/file.h"
#include "tuner/executor/child.h"

typedef struct device_catalog {
    worker_program worker;
    cancel_check cancel;
    unsigned listed; /* a bit for each back end */
    device_list lists[BACKEND_COUNT];
    device_compiler compilers[BACKEND_COUNT][MAX_DEVICES];
    child listers[BACKEND_COUNT]; /* each has its driver loaded, which a run worker can use */
} device_catalog;

/* Finds the worker's executable, and starts nothing yet. NULL on failure. */
device_catalog *catalog_open(cancel_check cancel, kerf_error *err);
void catalog_close(device_catalog *catalog);

/* A driver that crashes gives an empty list, with that as the reason. */
bool catalog_list(device_catalog *catalog, backend_id which, kerf_error *err);
/* As in tuner/backend/selection.h. The results last as long as the catalog. */
bool catalog_select(device_catalog *catalog, const char *selector, unsigned backends,
                    const device_info **out, kerf_error *err);
bool catalog_select_all(device_catalog *catalog, unsigned backends,
                        const device_info *out[MAX_DEVICES], size_t *count, kerf_error *err);
const device_compiler *catalog_compiler(const device_catalog *catalog, const device_info *device);
/* Hands over the process that listed this back end, or else a child that has none yet. */
child catalog_take_worker(device_catalog *catalog, backend_id which);

/* The model of the present device that `selector` means, for a caller that needs no more. */
bool find_present_model(const char *selector, device_model *out, kerf_error *err);
