/* The one configuration that a patch puts into the source: the one that a lookup would serve. */
#pragma once

#include "tuner/formats/results.h"
#include "tuner/space/problem.h"

/* Opens the filter's space from its files, and gives the problem with its winner bound. Notes which
 * winner that is. The caller closes *opened, after a failure too. */
bool patch_find_winner(const results *found, space **opened, problem *out, kerf_error *err);
