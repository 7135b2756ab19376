/* A line on standard error that is redrawn in place. */
#pragma once

#include "base/error.h"

/* False, and nothing is shown, unless standard error is a terminal that can redraw a line. */
bool status_line_show(const char *format, ...) PRINTF_LIKE(1);
void status_line_clear(void);
