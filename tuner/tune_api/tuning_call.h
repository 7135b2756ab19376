/* What kerf_tune(), kerf_verify() and kerf_bench() do first: read the options and the problems. */
#pragma once

#include "tuner/tune_api/listener.h"
#include "tuner/workload/workload.h"

typedef struct tuning_call {
    kerf_tune_options options;
    char db_path[PATH_MAX];
    executor_settings settings; /* its budget is 0 unless the caller gave one */
    workload work;
} tuning_call;

/* `options` may be NULL. Close it either way; it must not move until then. */
bool tuning_call_open(tuning_call *call, const kerf_problem *problems, size_t count,
                      const kerf_tune_options *options, unsized_meaning unsized, kerf_error *err);
void tuning_call_close(tuning_call *call);

/* After the executor has run. Notes each failed goal's error but the last, which becomes the
 * call's. `ok` and `err` are the executor's. */
bool tuning_call_conclude(const tuning_call *call, bool ok, kerf_error *err);
/* Hands over the JSON whether the call failed or not, and returns `ok` unless that fails. */
bool hand_over_anyway(text *json, char **out, bool ok, kerf_error *err);
