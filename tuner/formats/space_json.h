/* A space as kerf_describe() gives it. */
#pragma once

#include "tuner/space/problem.h"

/* Appends one JSON object. It finishes the problem and binds its default. `backends` has a bit for
 * each that the space has a source for. */
void space_json_write(problem *p, unsigned backends, text *out);
