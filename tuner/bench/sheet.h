/* The figures that `kerf bench` gathers for one problem. */
#pragma once

#include "tuner/executor/compile_pool.h"
#include "tuner/executor/executor.h"
#include "tuner/executor/runner.h"

typedef struct sheet_row {
    const char *kind, *name; /* the kind is "preset", "default" or "winner" */
    value_index config[MAX_PARAMETERS];
    measurement result;
} sheet_row;

typedef struct limits {
    double gflops, gb_per_s;
} limits;

typedef struct sheet {
    const goal *goal;
    sheet_row *rows; /* the presets, the default, and the stored winner if there is one */
    size_t row_count;
    const sheet_row *usual;
    const sheet_row *served; /* the winner if it is right, else the default */
    kerf_match match;
    breakdown parts; /* of `served` */
    double bytes, flop, pixels;
    limits limits;
} sheet;

typedef struct bench_tools {
    arena *memory;
    db *database; /* or NULL */
    compile_pool *compilers;
    wakeup wakeup; /* the pool's */
    runner runner;
    uint64_t data_sets; /* opened so far */
    const device_info *device;
} bench_tools;

/* On every core, where the run worker would take them one by one. That reports any failure. */
bool bench_compile_ahead(bench_tools *tools, const problem *p, const measure_request *request,
                         kerf_error *err);
/* Verifies and times every row side by side. Stores nothing. An interrupt makes it fail. */
bool sheet_measure(bench_tools *tools, const goal *g, data_source source, sheet *out,
                   kerf_error *err);
