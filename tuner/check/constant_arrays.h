/* A CUDA __constant__ array that no table reaches holds zeros, and with the default as the
 * reference every configuration would then agree on a wrong answer. */
#pragma once

#include "tuner/space/space.h"

/* Appends a line for each array that nothing fills, and each "symbol" that no source has. */
void constant_arrays_warn(const space *s, text *warnings);
