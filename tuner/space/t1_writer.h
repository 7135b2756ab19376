/* What the parts of the T1 converter share. Each appends members, followed by a comma, to the JSON
 * text of a space. */
#pragma once

#include "base/json.h"
#include "base/model.h"

typedef struct t1_writer {
    const cJSON *kernel; /* KernelSpecification */
    bool kernel_tuner;   /* else KTT */
    backend_id backend;
    const char *parameters[MAX_PARAMETERS];
    size_t parameter_count;
    text out;
    text lets, defines, args; /* the insides of those members, each item followed by a comma */
    kerf_error *err;
} t1_writer;

/* Before a parameter's name, the `let` name of its whole list of values. */
#define T1_VALUES_OF "values_of_"

/* A member that is absent or null gives NULL. */
const cJSON *t1_get(const cJSON *object, const char *key);
/* Fails unless the member is absent or a list. */
bool t1_list(t1_writer *w, const cJSON *object, const char *key, const cJSON **first);
bool t1_string(t1_writer *w, const cJSON *object, const char *key, const char **out);
/* The index of the member among `names`, in any letter case. *out stays if it is absent. */
bool t1_choice(t1_writer *w, const cJSON *object, const char *key, const char *const *names,
               size_t count, int *out);
/* Appends a number, or an expression in brackets. `key` is for the message. */
bool t1_expression(t1_writer *w, const cJSON *json, const char *key, text *out);
/* Appends `piece` to `out` as a JSON string, and frees it. */
void t1_quote(text *out, text *piece);
/* Drops a trailing comma, then appends `closing` and a comma. */
void t1_close(text *out, const char *closing);

bool t1_write_parameters(t1_writer *w, const cJSON *configuration_space);
bool t1_write_arguments(t1_writer *w);
