/* Runs a program with the capture library in it. */
#pragma once

#include "capture/protocol.h"
#include "tuner/kerf_tune.h"

typedef struct program_run {
    session *session;
    char folder[PATH_MAX]; /* the session's, inside the options'; "" if the disk is full */
    int descriptor;
    int wait_status;
} program_run;

/* Returns once the program has ended, however it did. Close the run either way. */
bool program_run_to_end(const kerf_capture_options *options, program_run *out, kerf_error *err);
/* Removes the session's folder, with all that was not moved out of it. */
void program_run_close(program_run *run);
