/* Stored values as text. */
#pragma once

#include "db/db.h"

/* Appends a string as it is, and any other value as JSON. */
void describe_value(text *out, const cJSON *item);
/* Appends "1920x1080". */
void describe_size(text *out, const cJSON *size);
/* Appends "BLOCK_X=64 BLOCK_Y=4". */
void describe_settings(text *out, const cJSON *object);
/* Appends "1x1..4096x2160" for {"width":[1,4096],"height":[1,2160]}; nothing for NULL. */
void describe_range(text *out, const cJSON *range);
/* Appends the JSON members that name a problem, from "space" to "constants", with no braces. */
void describe_key(text *out, const db_problem *p);

/* "2031-05-04T12:00:00Z"; "" for a date that is unknown or out of range. */
short_text date_text(double unix_seconds);
