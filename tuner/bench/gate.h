/* Compares one problem under two versions of its space: is it slower, or wrong where it was right?
 */
#pragma once

#include "tuner/bench/sheet.h"
#include "tuner/bench/slowdown.h"

typedef enum gate_verdict {
    GATE_OK,
    GATE_UNCLEAR, /* the limit is within the noise */
    GATE_UNCHANGED,
    GATE_NEW, /* there is nothing that ran before to compare it with */
    GATE_SLOWER,
    GATE_WRONG,
    GATE_VERDICT_COUNT
} gate_verdict;

typedef struct regression {
    value_index config[MAX_PARAMETERS];
    measurement failure;
} regression;

typedef struct gate_result {
    const goal *goal;
    const space *baseline; /* or NULL, and then only the verdict follows */
    gate_verdict verdict;
    value_index before[MAX_PARAMETERS], after[MAX_PARAMETERS];
    bool is_retuned; /* `after` is the new version's own result */
    size_t pair_count;
    slowdown change; /* if any pairs were timed */
    size_t checked;  /* configurations */
    regression *regressions;
    size_t regression_count;
} gate_result;

/* `out` has its goal and its baseline. Stores nothing. */
bool gate_compare(bench_tools *tools, data_source source, double max_slowdown, gate_result *out,
                  kerf_error *err);
/* gate_json.c */
void gate_write_json(const gate_result *results, size_t count, double max_slowdown, bool passed,
                     text *out);
