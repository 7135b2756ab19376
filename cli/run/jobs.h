/* Which files `kerf run IN OUT` reads and writes. */
#pragma once

#include "base/arena.h"
#include "base/map.h"

typedef struct job {
    const char *input, *output;
    bool keeps_name; /* the user named only the output's folder */
} job;

typedef struct job_list {
    arena memory;
    job *items; /* by name */
    size_t count;
    bool is_folder;
    size_t other_count; /* of the folder's files that are no images */
    const char *first_other;
    map inputs; /* by device and inode */
} job_list;

/* Lists at least one, and touches nothing. Fails if any output is an input, through links too.
 * Free the list after a failure too. */
bool jobs_list(const char *input, const char *output, job_list *out, kerf_error *err);
/* Fails if any output is this further input. */
bool jobs_spare(const job_list *list, const char *input, kerf_error *err);
/* Creates the folders above one of the outputs. */
bool jobs_prepare_output(const job_list *list, const char *output, kerf_error *err);
void jobs_free(job_list *list);
