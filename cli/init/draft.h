/* Guesses a runnable space for a kernel. */
#pragma once

#include "cli/init/kernel.h"

/* Appends the space's JSON to `out`, and a line for each guess to `guesses`. */
void draft_write(kernel_sketch *k, const char *source_path, text *out, text *guesses);
