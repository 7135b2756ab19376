/* The machine's devices. Any thread may call these. A back end's driver is opened only if the
 * answer needs it, and is asked once. What they give lasts as long as the process. */
#pragma once

#include "tuner/backend/selection.h"

const device_list *devices_of(backend_id which);
/* KERF_NO_DEVICE gives the reason when the list is empty. */
bool devices_list(backend_id which, const device_info **out, size_t *count, kerf_error *err);

/* As in selection.h. */
bool devices_select(const char *selector, unsigned backends, const device_info **out,
                    kerf_error *err);
bool devices_select_all(unsigned backends, const device_info *out[MAX_DEVICES], size_t *count,
                        kerf_error *err);
