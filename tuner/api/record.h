/* With $KERF_WRITE_MANIFEST set, an application's requests become the lines of that manifest. */
#pragma once

#include "tuner/api/handle.h"

/* Call it once for a new handle. */
void record_start(kerf_db *h);
/* Adds the line unless the file has it. A failure costs the application nothing. */
void record_request(kerf_db *h, const kerf_request *request, const problem *p);
