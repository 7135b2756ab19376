/* What the reader of recordings needs from each format, and what it offers them. */
#pragma once

#include "base/json.h"
#include "tuner/formats/import/recording.h"

/* One entry of the file. Its pointers last as long as the JSON they came from. */
typedef struct entry {
    const cJSON *labels; /* an object with the key's fields under the names of kerf's export */
    const cJSON *values[MAX_PARAMETERS];
    size_t value_count;
    recorded_trial trial; /* all but `config` */
} entry;

typedef struct dialect {
    const char *name;
    const char *list_key; /* the member that holds the entries, which marks the format */
    const char *date_key; /* of an entry */
    bool numbers_may_be_strings;
    /* Optional. Checks the file's other members, and may add what read_entry() needs to them. */
    bool (*read_header)(cJSON *header, recording *out, kerf_error *err);
    /* `out` starts zeroed. */
    bool (*read_entry)(const cJSON *header, const cJSON *json, entry *out, kerf_error *err);
} dialect;

extern const dialect KERNEL_TUNER_DIALECT, T4_DIALECT, KERF_DIALECT;
/* T4's word for each status. */
extern const char *const T4_INVALIDITIES[TRIAL_STATUS_COUNT];
/* Fails if Kernel Tuner keeps a measurement under that name in each entry, where the parameter of
 * that name would be. */
bool kernel_tuner_check_name(const char *name, kerf_error *err);

bool entry_add_value(entry *out, const cJSON *member, kerf_error *err);
/* Adds each member of the object under `key`. */
bool entry_add_values(entry *out, const cJSON *json, const char *key, kerf_error *err);
/* The status whose word among `words` stands under `key`. */
bool read_status(const cJSON *json, const char *key, const char *const words[TRIAL_STATUS_COUNT],
                 trial_status *out, kerf_error *err);
/* A number, or a string that is wholly a decimal one; else NaN. */
double number_in(const cJSON *item);
/* A time as number_in() reads it; NO_TIME if `item` is NULL. */
enum { NO_TIME = -1 };
double time_in(const cJSON *item);
/* That member's number if it is finite and above 0, else 0. */
double positive_member(const cJSON *object, const char *key);
/* Appends the configuration as the database spells it. */
bool entry_write_config(entry *in, const dialect *format, text *out, kerf_error *err);
