/* A table's file is part of its space, as a source is: read with it, and stored with it. */
#pragma once

#include "tuner/space/reader.h"

/* Sets the `data` of each table's fill, from its file or from the bundle. A file that is missing is
 * no error until the table is filled. */
bool read_table_files(reader *r);
/* Appends the bundle's "tables" member, after a comma, if there are any. */
void table_files_write(const space *s, text *out);
