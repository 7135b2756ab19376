/* Work that needs a driver or a compiler, done once in a worker of its own. */
#pragma once

#include "tuner/executor/child.h"
#include "tuner/kerf_tune.h"

/* Appends the job's answer to `reply`. Call it on the thread that the listener belongs to. */
bool job_run(job_kind kind, const char *request_json, const kerf_listener *listener, text *reply,
             kerf_error *err);

/* For calls that block the thread that the listener belongs to. */
cancel_check cancel_by_listener(const kerf_listener *listener);
/* Sets the error of a call that was cancelled before it had a result, and returns false. */
bool fail_cancelled(kerf_error *err);
