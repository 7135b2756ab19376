#include "tuner/formats/header/header_spelling.h"

#include <ctype.h>
#include <string.h>

static const char RESERVED[] =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t"
    " char32_t class co_await co_return co_yield compl complex concept const const_cast consteval"
    " constexpr constinit continue decltype default delete do double dynamic_cast else enum errno"
    " explicit export extern false float for friend goto i386 if imaginary inline int linux long"
    " math_errhandling mutable namespace new noexcept noreturn not not_eq nullptr operator or or_eq"
    " private protected public register reinterpret_cast requires restrict return short signed"
    " sizeof static static_assert static_cast stderr stdin stdout struct switch template this"
    " thread_local throw true try typedef typeid typename typeof typeof_unqual union unix unsigned"
    " using virtual void volatile wchar_t while xor xor_eq ";

static bool is_reserved(const char *name) {
    size_t length = strlen(name);
    for (const char *at = RESERVED + 1; (at = strstr(at, name)) && *at; at++)
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

bool c_scope_add(c_scope *scope, const char *wanted) {
    bool compilers_own = strncmp(wanted, "__", 2) == 0;
    char *stem = arena_printf(scope->memory, "%s%s", compilers_own ? "p" : "", wanted);
    if (!stem)
        return false;
    for (char *at = stem; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    const char *name = is_reserved(stem) ? arena_printf(scope->memory, "%s_", stem) : stem;
    for (int copy = 2; name && name_index(name, scope->names, scope->count) >= 0; copy++)
        name = arena_printf(scope->memory, "%s_%d", stem, copy);
    scope->names = arena_grow(scope->memory, scope->names, scope->count, sizeof name);
    if (!name || !scope->names)
        return false;
    scope->names[scope->count++] = name;
    return true;
}

void c_write_word(text *out, const char *name) {
    for (const char *at = name; *at; at++)
        text_append(out, isalnum((unsigned char)*at) ? at : "_", 1);
}

void c_write_string(text *out, const char *string) {
    text_add(out, "\"");
    for (const unsigned char *at = (const unsigned char *)string; *at; at++)
        if (isprint(*at))
            text_printf(out, "%s%c", strchr("\"\\?", *at) ? "\\" : "", *at);
        else
            text_printf(out, "\\%03o", *at);
    text_add(out, "\"");
}
