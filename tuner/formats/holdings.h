/* What a database holds, counted by space and device. */
#pragma once

#include "db/db.h"

/* Appends the "stored" list of `kerf list --json`. A NULL database holds nothing. */
bool holdings_write(db *database, text *out, kerf_error *err);
