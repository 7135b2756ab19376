/* The part of a capture's patch that changes the program's launch. */
#pragma once

#include "tuner/formats/export/diff.h"
#include "tuner/space/problem.h"

typedef struct launch_patch {
    replacement items[3];
    size_t count;
    const char *by_hand; /* what is left for the user to change, or NULL */
} launch_patch;

/* The user's own file, of which `path` may be a capture's copy. It may have moved since, to
 * anywhere under the working folder that keeps its path's end. Else the real path of `path` itself.
 */
bool patch_find_original(const space *s, const char *path, char out[PATH_MAX]);
/* `winner` has its configuration bound. The strings live in `memory`. */
bool patch_launch(const problem *winner, arena *memory, launch_patch *out, kerf_error *err);
