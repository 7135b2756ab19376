/* Writing in the session's folder, without ever harming the program: its disk is never filled to
 * the brim, and no limit is passed that would raise a signal. */
#pragma once

#include "base/text.h"
#include "capture/protocol.h"

/* `name` starts at the session's folder. */
bool files_make_folder(const char *name, kerf_error *err);
/* It holds only files. */
void files_remove_folder(const char *name);
/* Each gives -1 on failure. */
int files_create(const char *folder, const char *name, kerf_error *err);
int files_open(const char *folder, const char *name, kerf_error *err);
/* Leaves holes for zeros, so the file must be given its length too. */
bool files_write_at(int file, uint64_t offset, const void *data, size_t bytes, kerf_error *err);
bool files_set_length(int file, uint64_t bytes, kerf_error *err);
/* A file that appears whole or not at all. */
bool files_save(const char *folder, const char *name, const void *data, size_t bytes,
                kerf_error *err);

void program_add_field(text *program, program_field field, const char *content);
/* Adds the working folder, which a compiler's paths start from. */
void program_add_folder(text *program);
