/* The C references of the built-in spaces. */
#pragma once

#include "tuner/measure/reference.h"

#pragma weak gaussian_reference
#pragma weak bilateral_reference
#pragma weak sum_squares_reference
#pragma weak broadcast_sub_reference
#pragma weak conv2d_reference
extern const reference_function gaussian_reference, bilateral_reference, sum_squares_reference,
    broadcast_sub_reference, conv2d_reference;
