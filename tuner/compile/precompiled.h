/* NVRTC's precompiled headers. One serves only the process that made it, and takes up to 200 MB, so
 * only a compile worker keeps them. Once made, one has no name, and so goes with its process. */
#pragma once

#include "base/file.h"

/* For a process that compiles on one thread. */
void precompiled_allow(void);

typedef struct precompiled {
    uint64_t key;
    char path[PATH_MAX];
    bool is_made, has_failed;
} precompiled;

/* The one for that preamble and those options, which may have yet to be made. NULL if none may be.
 */
precompiled *precompiled_find(uint64_t key);
/* After a compile that was to make it. */
void precompiled_settle(precompiled *own, bool was_made);
