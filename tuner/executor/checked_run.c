#include "tuner/executor/checked_run.h"

#include <math.h>

/* A simulator can take minutes over what a device does in a millisecond. */
static const double QUICK_SIMULATION_S = 2, THOROUGH_RUN_S = 120;

void checked_close(checked_runner *c) {
    if (!c->space)
        return;
    runner_free(&c->runner);
    checker_close(&c->tool);
    c->space = NULL;
}

static open_message describe_setup(const checked_runner *c) {
    open_message setup = {.request = c->settings, .simulated = c->tool.simulates};
    timeouts *limits = &setup.request.timeouts;
    setup.request.under_checker = true;
    setup.request.with_line_numbers = c->thorough;
    if (c->thorough)
        limits->run_s = fmax(limits->run_s, THOROUGH_RUN_S);
    else if (c->tool.simulates)
        limits->run_s = limits->compile_s = QUICK_SIMULATION_S;
    return setup;
}

run_outcome checked_open(checked_runner *c, run_checker kind, const space *s, kerf_error *err) {
    if (c->settings.device.is_exclusive) {
        error_set(err, KERF_NO_DEVICE, "the device allows only one process at a time");
        return RUN_FAILED;
    }
    if (c->space != s || c->kind != kind) {
        checked_close(c);
        if (!checker_open(&c->tool, kind == CHECKER_RACES ? CHECK_RACES : CHECK_MEMORY, s,
                          &c->settings.device.model, err))
            return RUN_FAILED;
        open_message setup = describe_setup(c);
        runner_init(&c->runner, &setup, (child){.program = c->worker, .wrapper = c->tool.argv});
        c->space = s;
        c->kind = kind;
    }
    c->runner.cancel = c->cancel;
    run_outcome outcome = runner_open(&c->runner, err);
    if (outcome != RUN_DONE)
        checked_close(c);
    return outcome;
}

static run_outcome read_verdict(checked_runner *c, measurement *out, kerf_error *err) {
    measurement run = *out;
    child_let_end(&c->runner.worker, c->cancel);
    if (cancel_is_due(c->cancel))
        return RUN_ABANDONED;
    check_report report = checker_report(&c->tool, run.status == TRIAL_OK);
    if (report.verdict != CHECK_INCONCLUSIVE) {
        *out = measurement_failure(report.verdict == CHECK_FAULT ? TRIAL_WRONG : TRIAL_OK, "%s",
                                   report.message);
        return RUN_DONE;
    }
    if (run.status == TRIAL_TIMEOUT)
        error_set(err, KERF_LAUNCH_FAILED, "it was too slow%s",
                  c->thorough ? "" : "; kerf verify gives it longer");
    else
        error_set(err, KERF_LAUNCH_FAILED, "%s", *run.message ? run.message : report.message);
    return run.status == TRIAL_CRASHED ? RUN_REFERENCE_FAILED : RUN_FAILED;
}

run_outcome checked_measure(checked_runner *c, run_checker kind, run_input input,
                            const measure_request *request, measurement *out, kerf_error *err) {
    run_outcome outcome = checked_open(c, kind, input.on->problem.space, err);
    if (outcome == RUN_DONE)
        outcome = runner_measure(&c->runner, input, request, out, err);
    if (outcome == RUN_DONE)
        outcome = read_verdict(c, out, err);
    checked_close(c);
    return outcome;
}
