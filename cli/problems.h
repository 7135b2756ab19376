/* The flags that tune, verify and bench share, as the library takes them. */
#pragma once

#include "base/json.h"
#include "cli/selection.h"

extern const flag FLAG_IMAGE, FLAG_SUITE, FLAG_RANGE, FLAG_COMPILE_TIMEOUT, FLAG_RUN_TIMEOUT,
    FLAG_WARM_CACHE;
#define PROBLEM_FLAGS                                                                              \
    &FLAG_MANIFEST, &FLAG_SIZE, &FLAG_IMAGE, &FLAG_SUITE, &FLAG_SET, &FLAG_OBJECTIVE,              \
        &FLAG_DEVICE, &FLAG_BACKEND

typedef struct problem_list {
    arena memory;
    kerf_problem *items;
    size_t count;
    kerf_manifest *manifest; /* which holds the items, or NULL */
} problem_list;

/* One for each operand, image and size. With `both_objectives` and no --objective, each stands for
 * both. Free the list either way. */
bool problems_read(const args *given, bool both_objectives, problem_list *out, kerf_error *err);
void problems_free(problem_list *list);
/* Fails unless there is an operand or a manifest. */
bool problems_are_named(const args *given, kerf_error *err);
/* --db and the time-outs, with the terminal as the listener. */
bool problems_read_options(const args *given, kerf_tune_options *out, kerf_error *err);

/* Prints a reply that may have come with a failure, and returns whether the call went well. */
bool problems_print(const args *given, kerf_status status, char *json,
                    void (*print_text)(const cJSON *reply), kerf_error *err);
