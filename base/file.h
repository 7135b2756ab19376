/* Whole files in and out. */
#pragma once

#include "base/text.h"

#include <limits.h>
#include <stdio.h>

/* Appends the file to `out`. Missing, unreadable or longer than `limit`: KERF_BAD_INPUT. */
bool file_read(const char *path, size_t limit, text *out, kerf_error *err);
/* A text file as a person saved it, without its byte order mark, for cut_line(). NULL on failure.
 */
char *file_read_lines(const char *path, size_t limit, arena *memory, kerf_error *err);
/* Whether it is a plain file. */
bool file_exists(const char *path);
/* Whether both exist and are one file, through links too. */
bool file_same(const char *a, const char *b);
/* Creates the folders above `path`, with permissions `mode`. */
bool file_make_parents(const char *path, unsigned mode, kerf_error *err);
/* `tail` under the folder in $`variable`, else under $HOME/`fallback`. False if neither is set. */
bool file_xdg_path(const char *variable, const char *fallback, const char *tail,
                   char out[PATH_MAX]);

/* Call it before writing to a path that a user named. It fails if that leads, through links too, to
 * one of `inputs` (NULLs are skipped), or to a SQLite database, a kerf or T1 space, a kernel's
 * source or a NumPy array. Any other file, such as an earlier export, may be replaced. */
bool file_check_output(const char *path, const char *const *inputs, size_t input_count,
                       kerf_error *err);
/* Whether it is source code that kerf wrote. */
bool file_is_generated(const char *path);

/* A file that appears whole or not at all: written beside its path, then renamed. */
typedef struct output_file {
    FILE *stream;
    char path[PATH_MAX], temporary[PATH_MAX];
} output_file;

/* Devices and pipes are written in place. */
bool output_open(output_file *out, const char *path, kerf_error *err);
/* Closes it. With `keep`, reports any write error or else moves it into place. Without, discards
 * it and returns false, leaving `err` alone: `return output_close(&out, write(...), err)`. */
bool output_close(output_file *out, bool keep, kerf_error *err);
