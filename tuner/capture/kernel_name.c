#include "tuner/capture/kernel_name.h"

#include <stdlib.h>
#include <string.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the C++ ABI's own
char *__cxa_demangle(const char *mangled, char *buffer, size_t *length, int *status);

const char *name_demangle(workspace *w, const char *compiled) {
    static const char UNNAMED[] = "(anonymous namespace)::";
    char *spelt =
        strncmp(compiled, "_Z", 2) == 0 ? __cxa_demangle(compiled, NULL, NULL, NULL) : NULL;
    text kept = {0};
    const char *at = spelt ? spelt : compiled;
    for (const char *next; (next = strstr(at, UNNAMED)); at = next + strlen(UNNAMED))
        text_append(&kept, at, (size_t)(next - at));
    text_add(&kept, at);
    free(spelt);
    return work_take(w, &kept);
}

/* If the text before `end` ends in the second of `brackets`, its partner; else `end`. */
static const char *find_opening(const char *start, const char *end, const char brackets[2]) {
    int depth = 0;
    for (const char *at = end; at > start && end[-1] == brackets[1];) {
        at--;
        depth += (*at == brackets[1]) - (*at == brackets[0]);
        if (depth == 0)
            return at;
    }
    return end;
}

static const char *inside(workspace *w, const char *opening, const char *end) {
    return opening < end ? work_copy(w, opening + 1, (size_t)(end - opening) - 2) : NULL;
}

kernel_name kernel_name_read(workspace *w, const char *compiled) {
    const char *start = name_demangle(w, compiled), *end = start + strlen(start);
    start += strncmp(start, "void ", 5) == 0 ? 5 : 0;
    const char *parameters = find_opening(start, end, "()");
    const char *templates = find_opening(start, parameters, "<>");
    const char *qualified = work_copy(w, start, (size_t)(templates - start));
    return (kernel_name){.compiled = compiled,
                         .shown = work_copy(w, start, (size_t)(parameters - start)),
                         .qualified = qualified,
                         .plain = strrchr(qualified, ':') ? strrchr(qualified, ':') + 1 : qualified,
                         .template_arguments = inside(w, templates, parameters),
                         .parameters = inside(w, parameters, end)};
}

static bool are_equal_but_for_spaces(const char *a, const char *b) {
    for (;; a++, b++) {
        a += strspn(a, " ");
        b += strspn(b, " ");
        if (*a != *b || !*a)
            return *a == *b;
    }
}

bool kernel_name_matches(const kernel_name *name, const char *wanted) {
    const char *const spellings[] = {name->compiled, name->shown, name->qualified, name->plain,
                                     name->shown + (name->plain - name->qualified)};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (are_equal_but_for_spaces(spellings[i], wanted))
            return true;
    return false;
}
