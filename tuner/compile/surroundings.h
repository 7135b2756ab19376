/* Tells a compile that failed for want of disk, memory, descriptors or processes from one whose
 * program is at fault. Each returns whether it found such a cause, and only then changes `err`: to
 * KERF_IO_ERROR or KERF_NO_MEMORY, naming it. */
#pragma once

#include "base/error.h"

/* By what a compiler printed. */
bool surroundings_in_log(const char *log, kerf_error *err);
/* By trying each, for a failure that says nothing useful, such as a compiler's death. The message
 * that `err` has is kept after the cause. */
bool surroundings_explain(kerf_error *err);
