/* kerf run on an image file, or a folder of them. */
#pragma once

#include "cli/run/filter.h"
#include "cli/run/jobs.h"

/* Prints a line for each image, or JSON at the end. In a folder, a bad image costs only itself. Any
 * other failure would recur, and ends the run. */
bool filter_files(filter *f, const job_list *jobs, bool wants_json, kerf_error *err);
