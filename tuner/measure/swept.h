/* A sweep's trial, whose samples and outputs go back to the caller. */
#pragma once

#include "tuner/measure/loaded_config.h"

/* For a configuration that has just passed. Times it, and appends to `returned` each sample as a
 * double, and then the outputs that the sweep asks for, in the order of the buffers. */
bool sweep_config(testbed *t, loaded_config *c, measurement *out, text *returned, kerf_error *err);
