/* What the writers of other tuners' formats share: such a file holds one problem. */
#pragma once

#include "cli/export/format.h"

/* The one selected problem; an error says how to narrow the selection. */
const result_problem *single_problem(const export_job *job, kerf_error *err);
/* Appends "kerf":{...}, the problem's key, which other tuners ignore and `kerf import` reads. */
void write_kerf_labels(text *out, const result_problem *owner);
/* Appends ,"name":number, with 0 for a number that is not known. */
void write_cost(text *out, const char *name, double ms);
