/* The toolkit's headers that a CUDA source includes under every configuration. Read first, they can
 * be compiled once for all of those. The source's own #includes then find them read already. */
#pragma once

#include "tuner/backend/backend.h"

/* Appends the #define and #include lines to put before the prologue; nothing if there are none. */
void preamble_write(const program *source, text *out);
