/* kerf_bench() with `against`. */
#pragma once

#include "tuner/bench/sheet.h"
#include "tuner/tune_api/tuning_call.h"

bool gate_run(tuning_call *call, bench_tools *tools, char **json, kerf_error *err);
