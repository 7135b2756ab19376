/* The kernels that a program launched: where the time went, and the captures that come of them. */
#pragma once

#include "tuner/capture/capture.h"

typedef struct launched_kernel {
    const kernel_activity *activity;
    kernel_name name;
    double total_ms;
    bool is_chosen;
    const char *space; /* the path of its capture, or NULL */
    string_list notes;
} launched_kernel;

typedef LIST_OF(launched_kernel) kernel_list;

/* By falling time. `s` is a copy that the program cannot reach, and is made sound. */
kernel_list kernels_list(workspace *w, session *s);
/* Marks those that the user asked for, or else those that make up most of the time. Returns a name
 * that none of them has, or NULL. */
const char *kernels_choose(kernel_list kernels, const kerf_capture_options *options);
/* Captures each that is chosen, or notes why not. Returns how many failed. */
size_t kernels_capture(workspace *w, kernel_list kernels, const session *s, capture shared);
const char *kernels_json(workspace *w, kernel_list kernels);
