/* What the database holds for one space, back end and objective. Each part is read when a lookup
 * first needs it and then kept, so the first lookup reads little and later ones touch no file. */
#pragma once

#include "base/map.h"
#include "db/lookup.h"
#include "tuner/lookup/size_rule.h"

/* A veto. */
typedef struct known_failure {
    const device_model *device;
    const char *size, *description;
    bool also_passed;
    bool holds; /* it rests on the space's present basis */
} known_failure;

typedef struct known_failures {
    known_failure *items;
    size_t count;
} known_failures;

/* An ok trial. */
typedef struct passed_config {
    const char *json;
    double time_ms;
    bool holds; /* it rests on the space's present basis */
    bool any_size, confirmed, is_finalist, tied;
    db_carry carried;
    const size_range *verified_range; /* or NULL */
    const char *passed_sizes, *unchecked, *driver;

    /* Worked out on first use. */
    bool was_read, is_listed; /* the latter: the space still has these values */
    value_index config[MAX_PARAMETERS];

} passed_config;

typedef enum list_extent { LIST_UNREAD, LIST_FINALISTS, LIST_WHOLE } list_extent;

/* In rank order. Reading more makes a new list, and leaves the old items in place. */
typedef struct passed_configs {
    passed_config **items;
    size_t count;
    list_extent extent;
} passed_configs;

typedef struct tuned_problem {
    int64_t id;
    const device_model *device; /* problems of one model share the pointer */
    kerf_standing standing;     /* by its fingerprint and origin; its trials have their own basis */
    const char *fingerprint, *constants, *size;
    double sizes[MAX_SIZES];
    bool has_winner;
    const size_range *range;     /* of its best trial that serves any size, or NULL */
    passed_configs ranking;      /* for its own size */
    passed_configs far_reaching; /* for others */
} tuned_problem;

typedef struct tuned_problems {
    tuned_problem **items;
    size_t count;
    int other_constants; /* whether any were tuned: 1 or 0; -1 until someone asks */
} tuned_problems;

/* Its functions fail as the database's readers do, and may be called again afterwards. */
typedef struct stored_results {
    arena memory;
    db *database; /* NULL for none */
    const space *space;
    short_text basis, tolerances;
    map kept; /* all that was read, by a hash of what was asked for */
    bool has_answered;
} stored_results;

/* Reads nothing yet. The database and the space must outlive it. */
void stored_results_init(stored_results *out, db *database, const space *s);
void stored_results_free(stored_results *results);

/* The problems with these constants, and imported ones with none. NULL for `device` or `size` means
 * any. */
bool stored_problems(stored_results *results, const char *constants, const device_model *device,
                     const char *size, tuned_problems **out, kerf_error *err);
/* Sets found->other_constants. */
bool stored_other_constants(stored_results *results, const char *constants, tuned_problems *found,
                            kerf_error *err);
/* Whether the model has a winner of this version of the space. */
bool stored_device_is_tuned(stored_results *results, const device_model *device, bool *out,
                            kerf_error *err);

/* Each fills that list of the problem, unless it is read so far already. */
bool stored_ranking(stored_results *results, tuned_problem *owner, list_extent extent,
                    kerf_error *err);
bool stored_far_reaching(stored_results *results, tuned_problem *owner, kerf_error *err);

/* NULL for `device` means any. */
bool stored_failures(stored_results *results, const char *fingerprint, const device_model *device,
                     const char *constants, const char *config, const known_failures **out,
                     kerf_error *err);

/* The device's rule for a range of sizes, or NULL. */
bool stored_rule(stored_results *results, const device_model *device, const char *constants,
                 const size_rule **out, kerf_error *err);
/* The current problem among `stored` that a rule's choice was tuned at, or NULL. */
tuned_problem *stored_find_choice(const tuned_problems *stored, const device_model *device,
                                  const rule_choice *wanted);
