/* Another program, run to its end in a folder of its own. */
#pragma once

#include "base/file.h"

/* A private folder for temporary files. One that a killed process left is removed by a later one.
 */
typedef struct scratch_folder {
    char path[PATH_MAX];
    int lock;
} scratch_folder;

bool scratch_open(scratch_folder *out, kerf_error *err);
/* Removes it, with its files. */
void scratch_close(scratch_folder *folder);

/* Appends what it prints to `log`. With a `folder`, it runs there and has it as $TMPDIR. False only
 * if it could not be started, or was killed; *succeeded tells its exit status. */
bool subprocess_run(const char *const *argv, const char *folder, text *log, bool *succeeded,
                    kerf_error *err);
