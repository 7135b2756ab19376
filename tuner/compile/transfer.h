/* Programs and binaries as bytes, and their hashes. Nothing here loads a compiler. */
#pragma once

#include "tuner/backend/backend.h"

/* For another process of the same build. */
void program_write(const program *source, text *out);
/* The strings of *out point into `bytes`. False if they are not what program_write() wrote. */
bool program_read(const char *bytes, size_t length, program *out);
/* Equal for programs that ask the same of a compiler, whatever the device. */
uint64_t program_hash(const program *source);

/* For the cache and the database, so a later version must still read it. `key` is what it is filed
 * under. */
void binary_write(const binary *code, uint64_t key, text *out);
/* False, with *out empty, if the bytes are damaged or were filed under another key. */
bool binary_read(const char *bytes, size_t length, uint64_t key, binary *out);
/* False, with *out empty, when memory runs out. */
bool binary_copy(const binary *code, binary *out);
/* Equal for binaries that run the same. */
uint64_t binary_hash(const binary *code);
