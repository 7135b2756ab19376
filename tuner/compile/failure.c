/* From a compiler's log to an error. */
#include "tuner/compile/compiler.h"
#include "tuner/compile/surroundings.h"

#include <ctype.h>
#include <string.h>

/* Whether its first line points at code, as in "a.cu(3)" or "a.cl:3", or is the assembler's. */
static bool has_place(const char *message) {
    for (const char *at = message; *at && *at != '\n'; at++)
        if ((*at == '(' || *at == ':') && isdigit((unsigned char)at[1]))
            return true;
    return strncmp(message, "ptxas error", 11) == 0;
}

bool compiler_fail(const char *log, kerf_error *err) {
    if (surroundings_in_log(log, err))
        return false;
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
    if (!has_place(err->message) && surroundings_explain(err))
        return false;
    if (strstr(err->message, "open source file") || strstr(err->message, "file not found") ||
        strstr(err->message, "No such file"))
        error_append(err,
                     "\nIf the header is your own, list its folder under the space's \"include\".");
    return false;
}
