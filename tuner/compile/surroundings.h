/* Tells a failure for want of disk, memory, descriptors or processes from one whose program is at
 * fault. Drivers and compilers report both alike, or just crash. Each function returns whether it
 * found such a cause, and only then changes the error: to KERF_IO_ERROR or KERF_NO_MEMORY. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* By what a compiler printed. */
bool surroundings_in_log(const char *log, kerf_error *err);
/* By trying for the little that any driver needs. */
bool surroundings_are_short(kerf_error *why);
/* The same, after a failure to compile or to launch. Its message is kept after the cause. */
bool surroundings_take_blame(kerf_error *err);
/* By trying for all that a compiler may need, after a failure that says nothing useful, such as
 * its death. The first line of its message is kept after the cause. */
bool surroundings_explain(kerf_error *err);

typedef struct footprint {
    size_t address_bytes, data_bytes;
} footprint;

/* Updates `held`, if memory is limited and the process lives. */
void surroundings_measure(pid_t pid, footprint *held);
/* By whether a process that held so much was near a limit. The message is kept after the cause. */
bool surroundings_explain_size(footprint held, kerf_error *err);
