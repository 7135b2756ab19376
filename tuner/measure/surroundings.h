/* Whether this process is short of something that every driver needs. Drivers report that as a
 * failure to compile, load or launch, or just crash. Fit for a library. */
#pragma once

#include "base/error.h"

/* Tries for a descriptor, memory, a thread, and room where drivers keep their files.
 * If one is lacking, fills `why` with KERF_NO_MEMORY or KERF_IO_ERROR and the cause. */
bool surroundings_are_short(kerf_error *why);
/* After a driver's failure: if they are short, makes `err` say so, and returns true. */
bool surroundings_take_blame(kerf_error *err);
