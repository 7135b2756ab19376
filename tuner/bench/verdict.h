/* What the figures of one problem, or of a whole suite, come to. */
#pragma once

#include "tuner/bench/sheet.h"

/* Milliseconds; NaN where unknown. A suite's are weighted sums, but for its start-up. */
typedef struct totals {
    double default_ms, served_ms, cpu_ms;
    double spread_ms; /* the interquartile ranges of the served time and the CPU's, together */
    double upload_ms, download_ms;
    double context_ms, compile_ms, first_run_ms;
    double memory_ms, arithmetic_ms; /* the least time that each of the device's limits allows */
    double floor_ms;                 /* the least that all limits allow */
    double bytes, flop, pixels, runs;
    size_t problems,
        untuned; /* the latter: with no winner for their size, or one that a preset beats */
    size_t slower_than_cpu; /* problems, without their copies */
    const goal *largest;    /* the one with the most weighted time */
    double largest_ms;
    bool copies_included; /* in served_ms */
    bool on_cpu;
} totals;

totals totals_of(const sheet *sheets, size_t count, bool weighted);
/* With upload and download. */
double totals_with_copies(const totals *t);
/* Runs after which start-up is repaid; NaN if it never is. */
double totals_break_even(const totals *t);
/* The limit that it comes nearest: "memory", "arithmetic", "copies", "launch" or "unknown". */
const char *totals_nearest_limit(const totals *t);
/* A few plain sentences, each on a line of its own. */
void totals_write_verdict(const totals *t, text *out);
