/* Tools that find races and stray accesses which no output shows: compute-sanitizer for CUDA, and
 * Oclgrind for OpenCL. The controller starts a run worker of its own under `argv`, with
 * open_request.under_checker set, has it run one configuration, lets it end, and reads the log. */
#pragma once

#include "base/text.h"
#include "tuner/space/space.h"

#include <limits.h>

typedef enum check_kind {
    CHECK_RACES, /* compute-sanitizer sees those in shared memory only */
    CHECK_MEMORY /* Oclgrind then looks for races too */
} check_kind;

typedef enum check_verdict {
    CHECK_CLEAN,
    CHECK_WARNING, /* right kernels do this too, such as relying on a warp's lockstep */
    CHECK_FAULT,
    CHECK_INCONCLUSIVE /* the tool did not get through */
} check_verdict;

typedef struct check_report {
    check_verdict verdict;
    char message[400]; /* what and where; "" if clean */
} check_report;

/* It points into itself, so do not copy it. */
typedef struct checker {
    const char *name;
    const char *argv[24]; /* ends in NULL; the worker's full path and its arguments follow */
    size_t argc;
    /* The worker sees one device, the simulator, in place of the one that was tuned. */
    bool simulates;

    check_kind kind;
    int64_t warp_size;
    bool has_atomics;
    int log;
    char path[PATH_MAX];
    short_text log_path, limits[2];
} checker;

/* The tool for a back end, whether it is installed or not. */
const char *checker_name(backend_id backend);
/* Looks in $PATH, then for CUDA in $CUDA_HOME, $CUDA_PATH and /usr/local/cuda. */
bool checker_find(backend_id backend, char path[PATH_MAX]);
/* For one run of one of the space's configurations that was tuned on `device`. KERF_NOT_FOUND if
 * the tool is not installed. */
bool checker_open(checker *c, check_kind kind, const space *s, const device_model *device,
                  kerf_error *err);
/* Once the tool has ended. `ran` says whether the worker answered that the run went through. */
check_report checker_report(const checker *c, bool ran);
void checker_close(checker *c);

/* The part of checker_report() that reads the text of a log, which it cuts up. */
check_report checker_judge_log(const checker *c, char *log, bool ran);
