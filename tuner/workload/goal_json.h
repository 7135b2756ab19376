/* Goals and their results, as the JSON that callers get. */
#pragma once

#include "tuner/tune/result.h"

/* Appends the members that name a goal, from "space" to "label", with no braces. */
void goal_write_identity(const goal *g, text *out);
/* Appends an object. */
void goal_write_result(const goal *g, text *out);

/* Each appends a comma and one member. */
void write_number_member(text *out, const char *key, double number);
void write_string_member(text *out, const char *key, const char *string);
/* For JSON text, or "" for null. */
/* "config" and "config_text" */
void write_config_members(text *out, const space *s, const value_index *config);
void write_json_member(text *out, const char *key, const char *json);
