/* The executor's part in a sweep: it hands each trial to the caller, and stores none. */
#pragma once

#include "tuner/executor/group_run.h"

/* What the workers are to send back of each of the problem's trials. */
bool sweep_make_request(const kerf_sweep_options *sweep, const problem *p, sweep_request *out,
                        kerf_error *err);
/* The configurations that the caller allows. */
domain_filter sweep_filter(const kerf_sweep_options *sweep);

/* Hands over a run that passed, and puts the caller's cost for it in place of its time. */
void sweep_report_run(group_run *g, queued_run *run);
/* A failure is handed over once the loop has settled that it is the configuration's own. */
void sweep_report_failure(group_run *g, const trial_update *trial);
