/* The problems that a caller names, and the devices to run them on. */
#pragma once

#include "tuner/executor/executor.h"

typedef struct named_image {
    const char *path;
    image picture;
} named_image;

typedef struct opened_space {
    const char *spec; /* as the caller named it */
    space *space;
} opened_space;

typedef struct workload {
    arena memory;
    const kerf_listener *listener;
    device_catalog *catalog;
    device_group *groups;
    size_t group_count;
    bool is_everything; /* no space was named */

    opened_space *spaces;
    size_t space_count;
    named_image *images;
    size_t image_count;
} workload;

/* What a problem with no size stands for. */
typedef enum unsized_meaning {
    UNSIZED_IS_OWN_SIZE,
    UNSIZED_IS_STORED,     /* every one that is stored for this version; a range does too */
    UNSIZED_IS_EVER_STORED /* likewise, for any version */
} unsized_meaning;

typedef struct workload_request {
    const kerf_problem *problems;
    size_t count;
    const char *db_path; /* where stored names are looked up; it need not exist */
    unsized_meaning unsized;
    bool has_low_priority;
    const kerf_listener *listener;
} workload_request;

/* Of several problems, one that a device cannot hold is skipped, with a note. The request's strings
 * and arrays must outlive the workload. Free it either way. */
bool workload_read(const workload_request *asked, workload *out, kerf_error *err);
void workload_free(workload *w);

/* How many compile processes suit this machine and these devices. */
size_t workload_default_jobs(const workload *w);

/* ---- Between its files ---- */

/* groups.c: chooses the devices, among those of the back ends whose bits are set. */
bool workload_form_groups(workload *w, const char *selector, unsigned backends, kerf_error *err);

/* goals.c: adds the goals that one problem stands for, under one space, to one group. */
typedef struct goal_maker {
    workload *work;
    device_group *group;
    const space *space;
    const kerf_problem *asked;
    const image *picture;
    db *stored; /* not NULL: where to find the problems, if `asked` has no size */
    unsized_meaning unsized;
    bool is_network;    /* then a layer that the space refuses is skipped */
    kerf_error skipped; /* the last goal that a device could not hold */
} goal_maker;

bool goals_add(goal_maker *maker, kerf_error *err);

/* fit.c: whether the device has the memory that tuning takes. KERF_NO_MEMORY if not. */
bool check_fit(const device_info *device, const problem *p, kerf_error *err);

/* ranges.c. `p` gives the settings. Fails if it is empty, reversed or too large for the device. */
bool range_read(const kerf_size ends[2], const device_info *device, problem p, size_range *out,
                kerf_error *err);
/* Whether a tune of every built-in covers a range for this space, which is so for image filters.
 * Sets its least end. */
bool range_is_usual(const space *s, size_range *out);
/* Gives `p` size `index` of the MAX_RULE_CHOICES to search at; the odd ones are odd sizes. False if
 * the space rules it out. */
bool range_pick_size(const size_range *range, size_t index, problem *p);
