/* Judges a configuration's runs. Each function is false only if it could not run or judge; else
 * *out is `ok` or `wrong`. */
#pragma once

#include "tuner/measure/loaded_config.h"

/* Whether the last run kept to its buffers and left the inputs alone. */
bool verdict_on_bounds(testbed *t, const loaded_config *c, measurement *out, kerf_error *err);
/* That, and whether its outputs are right. */
bool verdict_on_run(testbed *t, const loaded_config *c, measurement *out, kerf_error *err);
/* Its outputs alone, which is cheaper. */
bool verdict_on_outputs(testbed *t, measurement *out, kerf_error *err);
/* Runs it and judges the run; under the end-to-end objective, a run through its bands too. */
bool verdict_on_config(testbed *t, loaded_config *c, measurement *out, kerf_error *err);
/* Further runs of one that has passed, under changing conditions: until `runs` have been checked in
 * all, or `deadline` has come. It is loaded anew. */
bool verdict_on_more_runs(testbed *t, const value_index *config, loaded_config *c, int runs,
                          double deadline, measurement *out, kerf_error *err);
/* Puts words before a failure's message. */
void verdict_prefix(measurement *m, const char *format, ...) PRINTF_LIKE(2);
