/* Which devices of a list a person means. Nothing here loads a driver. */
#pragma once

#include "tuner/backend/backend.h"

enum { ALL_BACKENDS = (1 << BACKEND_COUNT) - 1 };

/* One back end's devices. Plain data, so a worker can send it. */
typedef struct device_list {
    device_info devices[MAX_DEVICES];
    size_t count;
    kerf_error why_empty;
} device_list;

/* Whether `selector` is a back end or an id (cuda, opencl:1), and not part of a name. */
bool devices_is_id(const char *selector, backend_id *which);
/* "cuda:0" */
short_text device_id(const device_info *device);

/* In both, only the back ends whose bits are set in `backends` count, and only their lists are
 * read. The results point into `lists`. */

/* An id, a back end, part of a name, or NULL for a CUDA GPU, else an OpenCL GPU, else the CPU. */
bool devices_select_from(const device_list lists[BACKEND_COUNT], const char *selector,
                         unsigned backends, const device_info **out, kerf_error *err);
/* Each physical GPU once, through CUDA where both reach it; the CPUs if there is no GPU. */
bool devices_select_all_from(const device_list lists[BACKEND_COUNT], unsigned backends,
                             const device_info *out[MAX_DEVICES], size_t *count, kerf_error *err);
