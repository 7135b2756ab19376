/* The files of a kernel that is to be drafted, and the way to them from the space. */
#pragma once

#include "tuner/draft/reading.h"
#include "tuner/kerf_tune.h"

/* Reads the source with its headers. Where one is missing, and a folder such as ../include has it,
 * that is added to the source's `include`. Gives up with a message that names the file. */
const char *files_find_headers(workspace *w, kerf_source *source);
/* Likewise, and finds the kernel in it. */
reading files_read_kernel(workspace *w, kerf_source *source);
/* For messages. */
const char *files_name(const kerf_source *source);
/* The JSON of a space's "source" and "include", for a space at `path`. The latter may be NULL. */
void files_describe(workspace *w, const kerf_source *source, const char *path,
                    const char **source_json, const char **include_json);
