/* What kerf_bench() answers, as tables. */
#pragma once

#include "base/json.h"

/* A table for each problem, or for a whole suite one with a row for each. */
void bench_print(const cJSON *reply);
