/* Runs one configuration under a race or memory checker. The tool gives its verdict as it ends, so
 * each run takes a process of its own. One thread at a time. A zeroed one has no process. */
#pragma once

#include "tuner/executor/checkers.h"
#include "tuner/executor/runner.h"

typedef struct checked_runner {
    /* The caller's to set. */
    const worker_program *worker;
    open_request settings;
    bool thorough; /* it may take long, and its messages name lines */
    cancel_check cancel;

    const space *space; /* that the tool is open for, or NULL */
    run_checker kind;
    checker tool;
    runner runner;
} checked_runner;

/* Starts the tool and opens the device under it, unless that is done. */
run_outcome checked_open(checked_runner *c, run_checker kind, const space *s, kerf_error *err);
/* With RUN_DONE, *out is `wrong` if the tool found a fault, and else ok, with any warning as its
 * message. RUN_REFERENCE_FAILED means that the configuration does not run on this test case. */
run_outcome checked_measure(checked_runner *c, run_checker kind, run_input input,
                            const measure_request *request, measurement *out, kerf_error *err);
void checked_close(checked_runner *c);
