/* The JSON that the library answers with, on its way to the terminal. */
#pragma once

#include "base/json.h"
#include "cli/args.h"

/* Frees `json`. The caller frees the tree with cJSON_Delete(). */
cJSON *reply_parse(char *json, kerf_error *err);
/* Prints `json` as it is under --json or with no `print_text`, and else through that. Then frees
 * it. */
bool reply_print(const args *given, char *json, void (*print_text)(const cJSON *reply),
                 kerf_error *err);
/* That member's number; NaN if it has none. */
double reply_number(const cJSON *object, const char *key);
