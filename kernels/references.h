/* The C references of the built-in spaces. */
#pragma once

#include "tuner/measure/reference.h"

extern const reference_function gaussian_reference, bilateral_reference, sum_squares_reference,
    broadcast_sub_reference, conv2d_reference;
