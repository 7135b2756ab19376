/* What a run shows on standard error while it works: one live line on a terminal, and a plain line
 * now and then in a log. Any thread may call these. */
#pragma once

#include "tuner/tune/tune.h"

void progress_show(const goal *g, double seconds_left);
/* A message on a line of its own. */
void progress_note(const char *format, ...) PRINTF_LIKE(1);
/* Removes the live line. */
void progress_clear(void);
