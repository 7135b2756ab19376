/* A row as named values: the keys of the JSON export and the columns of the CSV one. */
#pragma once

#include "tuner/formats/rows.h"

typedef enum field_kind {
    FIELD_TEXT,
    FIELD_NUMBER, /* NaN if unknown */
    FIELD_FLAG,
    FIELD_SIZE,
    FIELD_SETTINGS,
    FIELD_RANGE /* NULL if there is none */
} field_kind;

typedef struct field {
    const char *name;
    field_kind kind;
    union {
        const char *text;
        double number;
        bool flag;
        const cJSON *object;
    };
} field;

/* In CSV, the columns of sizes, constants and parameters follow the leading fields. Programs count
 * columns, so a new field goes last. */
enum { FIELD_COUNT = 36, LEADING_FIELD_COUNT = 29 };

typedef struct row_fields {
    field items[FIELD_COUNT];
    short_text measured_at;
} row_fields;

/* The values point into `row` and into `out`. With no row, only the names mean anything. */
void fields_of_row(const result_row *row, row_fields *out);
