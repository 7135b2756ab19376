/* Which programs a recipe's launches need. */
#pragma once

#include "tuner/plan/recipe.h"

/* Fills r->programs, and each launch's `program` and `entry`. Launches with the same source and
 * macros share one. */
bool programs_gather(recipe *r, kerf_error *err);
