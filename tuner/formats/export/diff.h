/* Replacements in files, as a unified diff that `git apply` and `patch -p1` take. */
#pragma once

#include "base/file.h"

typedef struct replacement {
    const char *path;  /* absolute, with no links in it */
    size_t start, end; /* bytes of the file */
    const char *text;
} replacement;

/* The folder that the diff's paths start from, ending in a slash: the top of the git repository
 * that holds the files, else the working folder if it holds them, else the deepest that does. */
void diff_find_base(const replacement *items, size_t count, char base[PATH_MAX]);
/* Sorts the replacements, and appends the diff. Of those that overlap, the first counts. One that
 * changes nothing is left out. */
bool diff_write(replacement *items, size_t count, const char *base, text *out, kerf_error *err);
