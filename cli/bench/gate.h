/* Prints the reply of `kerf bench --against`. */
#pragma once

#include "base/json.h"

void gate_print_text(const cJSON *reply);
/* For a pull request. */
void gate_print_markdown(const cJSON *reply);
