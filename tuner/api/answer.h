/* Makes a kerf_answer, which shares nothing with the handle that gave it. */
#pragma once

#include "tuner/api/handle.h"
#include "tuner/lookup/choose.h"

typedef struct value_list {
    kerf_value *items;
    size_t count;
} value_list;

struct kerf_answer {
    arena memory; /* which holds this struct too */
    kerf_match match;
    kerf_standing standing;
    double time_ms;
    const char *reason, *device, *backend, *defines;
    value_list parameters, constants, size, tuned_size;
    kerf_launch *launches;
    size_t launch_count;

    bool verified_here, confirmed, has_range, carried;
    size_range verified_range;
    const char *failure;   /* or NULL */
    const char *unchecked; /* or "" */
    const char *ties;      /* configurations as JSON, with commas between */
};

/* `trouble` is why the database gave nothing, or NULL. */
bool answer_make(const choice *chosen, const char *trouble, kerf_answer **out, kerf_error *err);

/* For a plan on a device that is present. Each refuses a default that is known to fail. */
bool answer_for_plan(kerf_db *h, held_view *view, const problem *p, const char *driver,
                     unsigned flags, value_index *config, kerf_answer **out, kerf_error *err);
/* The default, because of `trouble`. It takes the handle's lock itself. */
bool answer_default_for_plan(kerf_db *h, const problem *p, const char *trouble, value_index *config,
                             kerf_answer **out, kerf_error *err);

/* Runs `work` with the handle refreshed and locked; with the default database if `h` is NULL. If
 * the file turns out to be damaged, runs it again without. */
typedef bool handle_work(kerf_db *h, const kerf_request *request, void *out, kerf_error *err);
bool with_handle(kerf_db *h, const kerf_request *request, handle_work *work, void *out,
                 kerf_error *err);
