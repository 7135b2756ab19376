/* From a filter to finished text at the caller's output: what exports and reports share. */
#pragma once

#include "tuner/formats/export/job.h"

/* Selects the results, and has `write` put them in the output. Nothing appears unless all of it
 * does. The options' format is not read. */
bool deliver_results(const kerf_export_options *options, export_writer *write, kerf_error *err);
