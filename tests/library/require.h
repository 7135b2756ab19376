/* For the programs that tests build against libkerf: a failed check ends the process. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#define require(condition) require_at((condition), #condition, __LINE__, "")
/* For a libkerf call whose last argument is `&err`. */
#define require_ok(call) require_at((call) == 0, #call, __LINE__, err.message)

static inline void require_at(int holds, const char *what, int line, const char *message) {
    if (!holds) {
        fprintf(stderr, "line %d: %s failed. %s\n", line, what, message);
        exit(1);
    }
}
