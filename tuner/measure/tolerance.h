/* How closely an output must match. docs/verification.md states the rule. */
#pragma once

#include "tuner/measure/testbed.h"

/* Sets a compared buffer's tolerance, with no slack yet. */
void tolerance_set(testbed *t, size_t index, padding unwritten);
/* After a comparison that failed, with a finding for each buffer: takes in the next source of slack
 * if that could change the verdict, and says so in *widened. The outputs stay as they are. */
bool tolerance_widen(testbed *t, const finding *seen, bool *widened, kerf_error *err);
/* When the right answer changes or goes. */
void tolerance_forget_slack(testbed *t);
