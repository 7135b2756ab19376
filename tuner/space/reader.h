/* What the parts of the space reader share. Each read function fills its part of `space`, and on
 * failure leaves the place in the file at the front of the message. */
#pragma once

#include "base/json.h"
#include "tuner/space/space.h"

enum { MAX_SOURCES = 16 };

typedef struct reader {
    space *space;
    source_place place;
    const cJSON *bundled_sources; /* in place of files, or NULL */
    const kernel_source *main_source, *launch_source;
    kernel_source *sources[MAX_SOURCES];
    text options, template_arguments; /* as written, a line each */
    const char *option_defines;
    expr_name names[SLOT_COUNT + MAX_LETS];
    size_t name_count;
    int loop_depth;
    kerf_error *err;
} reader;

/* Runs `read` on the member `key` of `object`, if it is there, and puts the key before any error.
 */
typedef bool member_reader(reader *r, const cJSON *json, void *out);
bool read_optional(reader *r, const cJSON *object, const char *key, member_reader *read, void *out);
bool read_required(reader *r, const cJSON *object, const char *key, member_reader *read, void *out);

/* Runs `read` on every item of an array, or on every member of an object, into a new array of
 * `item_bytes` each. *count grows as it goes. */
typedef struct list_shape {
    bool is_object;
    size_t item_bytes, limit;
    member_reader *read;
} list_shape;
bool read_list(reader *r, const cJSON *json, list_shape shape, void *items, size_t *count);

void *reader_alloc(reader *r, size_t count, size_t item_bytes);
/* Makes a name known to later expressions. */
bool reader_declare(reader *r, const char *name, int slot, const expr *definition);
const expr *reader_compile(reader *r, const char *expression);
/* Sets *out to the index of a string among `names`. */
bool read_choice(reader *r, const cJSON *json, const char *const *names, size_t count, int *out);
/* Sets *out to whether the string is the second of two names. */
bool read_switch(reader *r, const cJSON *json, const char *const names[2], bool *out);
/* A type, or a parameter or constant whose values are types. Only those set *named_by. */
bool read_type_name(reader *r, const char *name, element_type *type, const expr **named_by);
/* The key of a member, which must be an identifier. */
bool read_key(reader *r, const cJSON *member, const char **out);

/* Member readers, by what `out` points to. */
bool read_string(reader *r, const cJSON *json, void *out);      /* const char *, of one line */
bool read_name(reader *r, const cJSON *json, void *out);        /* const char *, an identifier */
bool read_bool(reader *r, const cJSON *json, void *out);        /* bool */
bool read_amount(reader *r, const cJSON *json, void *out);      /* double, at least 0 */
bool read_value(reader *r, const cJSON *json, void *out);       /* value: a number or a string */
bool read_expr(reader *r, const cJSON *json, void *out);        /* const expr * */
bool read_exprs(reader *r, const cJSON *json, void *out);       /* expr_list */
bool read_buffer_name(reader *r, const cJSON *json, void *out); /* size_t */
bool read_target(reader *r, const cJSON *json,
                 void *out); /* size_t, a buffer that may be written */
bool read_arguments(reader *r, const cJSON *json, void *out); /* argument, as a struct's fields */
bool read_source(reader *r, const cJSON *json, void *out);    /* const kernel_source * */
bool read_steps(reader *r, const cJSON *json, void *out);     /* step_list */

/* The parts of the file, in the order in which they must be read. */
bool read_names(reader *r, const cJSON *root);
bool read_compilation(reader *r, const cJSON *root);
bool read_buffers(reader *r, const cJSON *root);
bool read_reference(reader *r, const cJSON *root);
bool read_choices(reader *r, const cJSON *root);
/* Once all steps are read: puts the space's names in place of the sources' own definitions. */
bool finish_sources(reader *r);

/* The string or list that a "source" has for a back end, or NULL. */
const cJSON *source_for(const cJSON *json, backend_id backend);
