/* What the writers of other tuners' formats share: such a file holds one problem. */
#pragma once

#include "tuner/formats/export/job.h"

/* The selection's one problem, as results of their own that borrow the job's. Of several imports
 * of it, the one stored last. An error says how to narrow the selection. */
bool single_problem(const export_job *job, results *out, kerf_error *err);
/* Appends "kerf":{...}, the problem's key, which other tuners ignore and `kerf import` reads. */
void write_kerf_labels(text *out, const result_problem *owner);
/* Appends ,"name":number, with 0 for a number that is not known. */
void write_cost(text *out, const char *name, double ms);
