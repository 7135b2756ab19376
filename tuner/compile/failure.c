/* From a compiler's log to an error. */
#include "tuner/compile/compiler.h"

#include <ctype.h>
#include <string.h>

bool compiler_fail(const char *log, kerf_error *err) {
    /* Warnings come first in many logs, and the message has room for little. */
    const char *start = log;
    for (const char *at = log; (at = strcasestr(at, "error")); at++)
        if (at[5] == ':' || at[5] == ' ') {
            for (start = at; start > log && start[-1] != '\n';)
                start--;
            break;
        }
    error_set(err, KERF_COMPILE_FAILED, "%s",
              *start ? start : "the compiler failed, and said nothing");
    /* NVRTC ends with a count of errors, in a file that the user never wrote. */
    char *summary = strstr(err->message, " detected in the compilation of ");
    if (summary && (summary = memrchr(err->message, '\n', (size_t)(summary - err->message))))
        *summary = '\0';
    for (char *end = strchr(err->message, '\0');
         end > err->message && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    if (strstr(err->message, "open source file") || strstr(err->message, "file not found"))
        error_append(err,
                     "\nIf the header is your own, list its folder under the space's \"include\".");
    return false;
}
