/* A format of kerf_export(). To add one, write its function and add a row in tune_api/export.c. */
#pragma once

#include "tuner/formats/rows.h"

typedef struct export_job {
    const results *found; /* ->chosen has the database and the filter */
    bool all;             /* every trial, not just the winners */
    FILE *out;            /* the caller checks it for errors, and discards it on failure */
} export_job;

typedef bool export_writer(const export_job *job, kerf_error *err);
export_writer export_csv, export_json, export_markdown, export_header, export_t4,
    export_kernel_tuner, export_patch;

/* Appends the text of one row. Where memory runs out, it sets line->failed. */
typedef void row_writer(void *context, const result_row *row, text *line);

/* Writes each problem's winner, or with `all` each of its trials, with `separator` between rows.
 * Notes why there is none. */
bool export_rows(const export_job *job, const char *separator, row_writer *write, void *context,
                 kerf_error *err);
/* Writes the text to the job's file and empties it. Fails if the text ran out of memory. */
bool export_flush(const export_job *job, text *pending, kerf_error *err);
