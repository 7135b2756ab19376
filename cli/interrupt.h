/* Ctrl-C, SIGTERM and SIGHUP as a request to stop and keep the work. */
#pragma once

#include <stdbool.h>

/* From now on they set a flag. A second Ctrl-C ends the process at once. */
void interrupt_catch(void);
bool interrupt_was_requested(void);
