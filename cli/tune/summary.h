/* What kerf_tune() answers, for a person. */
#pragma once

#include "base/json.h"

#include <stdio.h>

/* A table of the winners, what is known of them, and then the failures. */
void summary_print(const cJSON *reply);
/* The first cause of each kind of failure. */
void summary_print_failures(const cJSON *reply, FILE *out);

/* Appends "n from 1 to 8195". */
void describe_sizes(const cJSON *range, text *out);
/* Prints a message of several lines, indented, and with the library's fields as flags. */
void print_cause(const char *cause, FILE *out);
