/* Passes images through a space that follows the image convention of docs/spaces.md, by way of the
 * public library. Its plan is kept from one image to the next of the same shape. */
#pragma once

#include "cli/run/params.h"

/* How an image goes through the space. */
typedef struct layout {
    const char *type; /* the setting of TYPE; NULL leaves it alone */
    int channels;     /* that go through at once */
    kerf_objective objective;
} layout;

/* What the user should know of a plan. */
typedef struct filter_remark {
    char string[1500];
} filter_remark;

typedef struct filter {
    const char *name;
    bool has_channels; /* it can take a pixel's channels together */
    /* Where these constants are optional, their own values; else NULL. */
    const cJSON *own_type, *own_channels;
    size_t input, output, buffer_count; /* among a plan's buffers; the two may be one */
    params params;
    kerf_db *db;
    kerf_request request; /* the space, device and back end */
    bool has_objective;   /* the request's; otherwise the one with the better match serves */

    kerf_plan *plan; /* of the last image */
    kerf_image shape;
    layout layout;
    filter_remark remark;
} filter;

/* "u8", "u16" or "f32" */
const char *sample_type(const kerf_image *picture);

/* From a description, which must outlive the filter. Fails unless the space takes one image and
 * gives one. */
bool filter_read_space(filter *f, const cJSON *space, kerf_error *err);
/* Makes `plan` one for this image's shape. */
bool filter_prepare(filter *f, const kerf_image *picture, kerf_error *err);
/* Whether the space takes the settings at its own size, so that a refusal is the image's fault. */
bool filter_takes_settings(const filter *f);
/* Filters that image's grey or colour channels in place, and keeps alpha. */
bool filter_apply(filter *f, kerf_image *picture, kerf_error *err);
/* Releases the plan, the settings and the database. */
void filter_close(filter *f);
