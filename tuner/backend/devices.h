/* The machine's devices, and which of them a person means. Any thread may call these. A back end's
 * driver is opened only if the answer needs it, and is asked once. */
#pragma once

#include "tuner/backend/backend.h"

enum { ALL_BACKENDS = (1 << BACKEND_COUNT) - 1 };

/* The list lasts as long as the process. KERF_NO_DEVICE gives the reason when it is empty. */
bool devices_list(backend_id which, const device_info **out, size_t *count, kerf_error *err);

/* Whether `selector` is a back end or an id (cuda, opencl:1), and not part of a name. */
bool devices_is_id(const char *selector, backend_id *which);
/* An id, a back end, part of a name, or NULL for a CUDA GPU, else an OpenCL GPU, else the CPU;
 * among the back ends whose bits are set in `backends`. */
bool devices_select(const char *selector, unsigned backends, const device_info **out,
                    kerf_error *err);
/* Each physical GPU once, through CUDA where both reach it; the CPUs if there is no GPU. */
bool devices_select_all(unsigned backends, const device_info *out[MAX_DEVICES], size_t *count,
                        kerf_error *err);
/* "cuda:0" */
short_text device_id(const device_info *device);
