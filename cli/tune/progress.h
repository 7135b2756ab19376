/* Progress on standard error: a line that is redrawn on a terminal, and now and then in a log. */
#pragma once

#include "tuner/kerf_tune.h"

/* For kerf_tune_options. */
void progress_show(void *unused, const kerf_progress *progress);
/* For its listener: says a note, out of the line's way. */
void progress_note(void *unused, const char *note);
