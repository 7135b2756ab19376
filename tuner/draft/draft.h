/* From a kernel's source to the text of a space. docs/sources.md describes the guesses. */
#pragma once

#include "tuner/draft/reading.h"

/* `source` and `include` are the JSON values of those keys; `include` may be NULL. Adds a line to
 * `guesses` for each. */
const char *draft_space(const reading *r, const char *source, const char *include,
                        string_list *guesses);
