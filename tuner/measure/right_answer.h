/* Runs the reference: the space's C function, its reference launches, or the default. */
#pragma once

#include "tuner/measure/testbed.h"

/* Runs the space's C reference into its place in the store. */
bool reference_run_function(testbed *t, kerf_error *err);
/* From other inputs to other outputs, both on the host and listed by buffer. The default stands in
 * for expected values. What is on the device is left as it was. */
bool reference_compute_aside(testbed *t, void *const *inputs, void *const *outputs,
                             kerf_error *err);
