/* Configurations to and from text. */
#pragma once

#include "tuner/space/space.h"

/* Appends the JSON object that the database knows it by: compact, with sorted keys. */
void config_write_json(const space *s, const value_index *config, text *out);
/* Appends "BLOCK_X=64 BLOCK_Y=4". */
void config_describe(const space *s, const value_index *config, text *out);

/* Reads a JSON object. What it lacks, or gives a value that the space does not list, is NO_VALUE.
 * *whole says whether it is exactly a configuration of this space. Fails only for want of memory.
 */
bool config_read_json(const space *s, const char *json, value_index *config, bool *whole,
                      kerf_error *err);
/* For one of another version of the space: a parameter that it lacks gets the default, and one that
 * is gone is dropped. *is_listed says whether the space still has its values. */
bool config_adopt(const space *s, const char *json, value_index *config, bool *is_listed,
                  kerf_error *err);
/* Of the indices, so it holds for one open space and must not be stored. */
uint64_t config_hash(const space *s, const value_index *config);
