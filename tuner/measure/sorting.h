/* For outputs whose order does not matter. */
#pragma once

#include "tuner/space/problem.h"

/* Sorts a buffer's elements by value, across its rows; complex ones by their real parts first. NaNs
 * and `poison` go last. False if memory ran out. */
bool elements_sort(const buffer_layout *layout, uint32_t poison, void *data);
