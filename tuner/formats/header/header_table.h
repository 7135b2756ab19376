/* The choices of tuner/lookup/choose.h, worked out ahead for a header that evaluates no expression:
 * for each device that may ask and each set of constants, what every stored size offers. */
#pragma once

#include "tuner/formats/export/job.h"
#include "tuner/lookup/shelf.h"

enum { NO_CONFIG = -1 };

typedef struct header_device {
    device_model model;
    bool tuned;
} header_device;

typedef struct header_offer {
    size_t asker, source; /* devices; the last one stands for any that the database lacks */
    size_t constants;
    size_t tier;         /* the source's place among the asker's stand-ins */
    const double *sizes; /* in one tier, the larger comes first */
    int exact, general;  /* configurations, for this size and for others */
} header_offer;

typedef struct header_table {
    arena memory;
    space *space;
    shelf winners;
    header_device *devices;
    size_t device_count;
    const value **constants; /* the first are the space's own */
    size_t constants_count;
    const value_index **configs;
    size_t config_count;
    header_offer *offers;
    size_t offer_count;
    int *defaults; /* [asker * constants_count + constants] */
    bool default_depends_on_size;
} header_table;

/* Free it after a failure too. */
bool header_table_make(const results *found, header_table *out, kerf_error *err);
void header_table_free(header_table *t);
