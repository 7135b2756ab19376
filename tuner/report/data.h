/* The JSON document that the page draws from. */
#pragma once

#include "tuner/formats/results.h"

/* Appends it. It stays under 4.5 MB: past that, problems lose their charts and then their rows, and
 * the document, like a note, says how many. */
bool report_write_data(const results *found, text *out, kerf_error *err);
