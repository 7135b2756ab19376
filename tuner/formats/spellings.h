/* Kernel Tuner keys its cache by Python's str() of each value, so 1, 1.0 and True differ there,
 * where kerf has one number. Spellings keep the difference. As JSON they are each parameter's
 * values that are not spelt kerf's way: {"SCALE":["1.0"],"FAST":["true","false"]}. */
#pragma once

#include "base/json.h"

/* These two append the JSON, or nothing if every value is spelt kerf's way. */
/* `lists` points at the brace of an object that holds each parameter's list of values. */
void spellings_of_lists(const char *lists, text *out);
/* From the text of a kerf or T1 space. */
void spellings_of_space(const char *json, text *out);

/* Appends one of a configuration's values as JSON, or as Python prints it. `spellings` may be NULL.
 */
void spell_as_json(text *out, const cJSON *spellings, const char *name, const cJSON *item);
void spell_as_python(text *out, const cJSON *spellings, const char *name, const cJSON *item);
