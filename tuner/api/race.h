/* KERF_MEASURE: times a few stored configurations on the device in hand, on scratch data. */
#pragma once

#include "tuner/lookup/choose.h"
#include "tuner/plan/plan.h"

/* Sets *winner to the index of the quickest whose output is the default's. False if there is none,
 * or if they cannot be compared; only a lost device is then an error. The context is entered. */
bool race_configs(gpu_context *ctx, const problem *p, const race_field *field,
                  const binary_finder *stored, size_t *winner, kerf_error *err);
