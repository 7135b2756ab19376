/* Sheets as the JSON that callers get. */
#pragma once

#include "tuner/bench/sheet.h"

/* For one sheet or more. `with_total` adds their weighted sums. */
void sheets_write_json(const sheet *sheets, size_t count, bool with_total, text *out);
