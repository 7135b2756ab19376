/* What a run prints when it ends. */
#pragma once

#include "cli/workload.h"

/* The winners and where the time went. */
void summary_print_table(const workload *w, size_t jobs, FILE *out);
void summary_print_json(const workload *w, FILE *out);
/* The JSON members that say which problem it is, without braces. */
void summary_write_identity(const problem *p, text *out);
/* Says on standard error what the run did not get to. */
void summary_warn_of_unfinished(const workload *w);
/* Each goal's failures by kind, with the first cause of each. A cause is given once. */
void summary_print_failures(const workload *w, FILE *out);
