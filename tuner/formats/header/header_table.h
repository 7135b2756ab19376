/* The choices of tuner/lookup/choose.h, worked out ahead for a header that evaluates no expression:
 * for each device that may ask and each set of constants, what offer_find() gives for every tuned
 * problem, at each size where that differs. */
#pragma once

#include "tuner/formats/export/job.h"
#include "tuner/lookup/stored_results.h"

enum { NO_RANGE = -1 };

typedef struct header_device {
    device_model model;
    bool tuned;
} header_device;

typedef struct header_offer {
    size_t asker, source; /* devices; the last one stands for any that the database lacks */
    size_t constants;
    size_t tier;         /* the source's place among the asker's stand-ins */
    const double *sizes; /* of the tuned problem; in one tier, the larger comes first */
    int config;
    /* Ranges. An offer with `only` comes before its problem's offer without. */
    int only;      /* where it holds */
    int preferred; /* where its problem goes before nearer ones */
    int verified;
} header_offer;

typedef struct header_rule {
    size_t asker, source, constants;
    int range;
    size_t first_node; /* the others' places count from it */
} header_rule;

/* A leaf's `number` is its configuration, or -1. */
typedef struct header_node {
    rule_node node;
    int only; /* of a leaf: its verified range */
} header_node;

typedef struct header_constants {
    const value *values;
    const char *json; /* as the database spells them; NULL if it holds nothing for them */
} header_constants;

typedef struct header_default {
    int config;
    bool failed;
} header_default;

typedef struct header_table {
    arena memory;
    space *space;
    stored_results stored;
    header_device *devices;
    size_t device_count;
    /* The first are the space's own, but for optional ones that the filter sets. */
    header_constants *constants;
    size_t constants_count;
    bool has_other_optional_values; /* than the first's, in some result */
    const value_index **configs;
    size_t config_count;
    size_range *ranges;
    size_t range_count;
    header_offer *offers;
    size_t offer_count;
    header_rule *rules;
    size_t rule_count;
    header_node *nodes;
    size_t node_count;
    header_default *defaults; /* [asker * constants_count + constants] */
    bool default_depends_on_size;
    const char *default_failure; /* one of them, or NULL */
} header_table;

/* Free it after a failure too. */
bool header_table_make(const results *found, header_table *out, kerf_error *err);
void header_table_free(header_table *t);
