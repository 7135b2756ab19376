/* Checks of what a caller put in an options struct. */
#pragma once

#include "tuner/kerf_tune.h"
#include "tuner/space/problem.h"

enum { RESERVED_FIELDS = 8 };

/* Fails if the options are NULL or their reserved fields are not zero. */
#define OPTIONS_CHECK(options, err)                                                                \
    ((options) ? options_check_reserved((options)->reserved, err)                                  \
               : fail_input(err, "the options are NULL"))
bool options_check_reserved(void *const *reserved, kerf_error *err);
/* The index of `given` among `names`, in any letter case. NULL leaves *out alone. */
bool options_choose(const char *field, const char *given, const char *const *names, size_t count,
                    int *out, kerf_error *err);
bool options_check_strings(const char *field, const char *const *strings, size_t count,
                           kerf_error *err);
bool options_check_settings(const kerf_setting *settings, size_t count, kerf_error *err);

/* A string points into the setting. */
value options_setting_value(const kerf_setting *setting);
/* Sets each in turn. */
bool options_apply_settings(const kerf_setting *settings, size_t count, problem *p,
                            kerf_error *err);
size_t options_size_axes(const kerf_size *size);
