/* The work of kerf_check(), which loads drivers and compilers, and so runs in a worker. */
#pragma once

#include "base/text.h"

/* The request is {"space", "db", "size": [...], "settings": [{"name", "text" or "number"}],
 * "device", "backend", "arch", "objective", "count_only"}. The reply is {"code", "message",
 * "report"}: a check that fails still reports what it found first. `report` is null if that is
 * nothing. */
bool check_job(const char *request_json, text *reply_json, kerf_error *err);
