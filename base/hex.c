#include "base/hex.h"

#include <string.h>

static const char DIGITS[] = "0123456789abcdef";

void hex_write(text *out, const void *data, size_t bytes) {
    for (const unsigned char *at = data; bytes--; at++)
        text_append(out, (char[]){DIGITS[*at / 16], DIGITS[*at % 16]}, 2);
}

bool hex_read(const char *digits, size_t length, text *out) {
    if (length % 2 || strspn(digits, DIGITS) < length)
        return false;
    for (const char *at = digits; at < digits + length; at += 2) {
        long high = strchr(DIGITS, at[0]) - DIGITS, low = strchr(DIGITS, at[1]) - DIGITS;
        text_append(out, &(unsigned char){(unsigned char)(16 * high + low)}, 1);
    }
    return true;
}
