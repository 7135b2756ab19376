/* Where host code launches a kernel, and what sets that launch's block. This goes by the look of
 * one file, and says no wherever that leaves a doubt. */
#pragma once

#include "base/model.h"
#include "tuner/draft/syntax/tokens.h"

typedef struct launch_site {
    const token *place;
    span scope;               /* the outermost braces around it */
    span block, grid, shared; /* for OpenCL, the local and global size; `shared` may be empty */
    bool is_wanted;           /* it launches the kernel that was asked for */
} launch_site;

typedef struct host_file {
    workspace *w;
    const char *code; /* with its comments blanked */
    span tokens;
    LIST_OF(launch_site) sites; /* of all kernels */
} host_file;

host_file host_file_read(workspace *w, const char *contents, backend_id backend,
                         const char *kernel);
bool launch_site_is_in(workspace *w, const char *path, backend_id backend, const char *kernel);

/* The one number that is written for that axis of the block, or NULL. Adds the names that it goes
 * through to `names`, and stops at one that is among `ends`. */
const token *launch_site_find_number(const host_file *f, const launch_site *site, size_t axis,
                                     string_list ends, string_list *names);
/* Whether an expression at the site is worked out from one of `names`. */
bool launch_site_follows(const host_file *f, const launch_site *site, span expression,
                         string_list names);
/* Whether it divides and rounds up, on the way from its names to its value. */
bool launch_site_rounds_up(const host_file *f, const launch_site *site, span expression);
/* Whether another kernel's launch, or any device code, uses one of the names that the site does. */
bool launch_site_shares(const host_file *f, const launch_site *site, string_list names);
