/* The lines of a space that kerf writes for a person to read. All items are JSON. */
#pragma once

#include "tuner/draft/workspace.h"

/* Adds a top-level key with its items between `brackets`, unless there are none. */
void layout_add_group(workspace *w, string_list *keys, const char *key, const char brackets[2],
                      string_list items);
/* The list of a launch's arguments. */
const char *layout_arguments(workspace *w, string_list items);
