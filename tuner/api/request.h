/* From a kerf_request to a device and a problem. The handle's lock is held. */
#pragma once

#include "tuner/api/handle.h"
#include "tuner/space/problem.h"

bool request_check(const kerf_request *request, kerf_error *err);
/* A device of this machine. */
bool request_find_present(kerf_db *h, const kerf_request *request, unsigned backends,
                          device_info *out, kerf_error *err);
/* For a lookup. A name is looked for in the database alone, and need not be there; then
 * only the model is set, and the driver is "". */
bool request_find_device(kerf_db *h, const kerf_request *request, held_space *held,
                         device_info *out, kerf_error *err);
/* Strings among the settings are copied into `memory`. */
bool request_make_problem(const kerf_request *request, const space *s, const device_model *device,
                          arena *memory, problem *out, kerf_error *err);
