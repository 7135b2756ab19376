/* The files that a selection's results came from, which no export may replace. */
#pragma once

#include "tuner/formats/selection.h"

/* Fails if `path` is the database, the space's file, a source, header or data file of that space or
 * of a stored one, or anything else that file_check_output() refuses. */
bool inputs_check_output(const selection *chosen, const char *path, kerf_error *err);
