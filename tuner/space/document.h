/* A space's JSON, from the binary, a file or a bundle, before it is read for any back end. A T1
 * file is converted by now, and the top-level keys are checked. */
#pragma once

#include "base/json.h"
#include "tuner/space/space.h"

struct space_document {
    arena memory;
    cJSON *tree;
    const cJSON *root;            /* the space, which in a bundle is a part of `tree` */
    const cJSON *bundled_sources; /* in place of files, or NULL */
    const char *origin, *folder;  /* as in `space` */
    unsigned backends;
    bool embedded, from_t1;
};

/* For space_parse() and space_from_bundle(). NULL on failure. */
space_document *document_parse(const char *json, size_t length, const char *path, kerf_error *err);
space_document *document_from_bundle(const char *bundle, const char *folder, kerf_error *err);
