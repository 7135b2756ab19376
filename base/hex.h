/* Bytes as lower-case hexadecimal, for places that hold only text. */
#pragma once

#include "base/text.h"

void hex_write(text *out, const void *data, size_t bytes);
/* Appends the bytes of `length` digits. False if they are not whole pairs of digits. */
bool hex_read(const char *digits, size_t length, text *out);
