#include "tuner/space/options.h"

#include <string.h>

typedef enum option_kind { DEFINE, FOLDER, HEADER, OTHER, KIND_COUNT } option_kind;

static const struct {
    const char *flag;
    option_kind kind;
} FLAGS[] = {{"-D", DEFINE},         {"-I", FOLDER},       {"--include-path", FOLDER},
             {"-isystem", FOLDER},   {"-iquote", FOLDER},  {"--system-include", FOLDER},
             {"-idirafter", FOLDER}, {"-include", HEADER}, {"--pre-include", HEADER},
             {"--include", HEADER},  {"-imacros", HEADER}};

/* Sets *length to that of the flag, if it is one of those above. */
static option_kind kind_at(const char *at, size_t *length) {
    for (size_t i = 0; i < COUNT_OF(FLAGS); i++)
        if (strncmp(at, FLAGS[i].flag, *length = strlen(FLAGS[i].flag)) == 0)
            return FLAGS[i].kind;
    *length = 0;
    return OTHER;
}

/* A value may hold spaces, and a macro's may hold a minus too. */
static size_t value_length(const char *value, option_kind kind) {
    size_t length = 0, unused;
    for (; value[length] && value[length] != '\n'; length++) {
        const char *next = value + length + 1;
        if (value[length] == ' ' && *next == '-' &&
            (kind == FOLDER || kind == HEADER || kind_at(next, &unused) != OTHER ||
             (kind == DEFINE && strncmp(next, "-cl-", 4) == 0)))
            break;
    }
    while (length && value[length - 1] == ' ')
        length--;
    return length;
}

static void add_value(text *out, option_kind kind, const char *value, size_t length) {
    const char *equals = memchr(value, '=', length);
    if (kind == DEFINE && equals)
        text_printf(out, "#define %.*s %.*s\n", (int)(equals - value), value,
                    (int)(value + length - equals - 1), equals + 1);
    else if (kind == DEFINE)
        text_printf(out, "#define %.*s 1\n", (int)length, value);
    else if (length > 2 && *value == '"' && value[length - 1] == '"')
        text_printf(out, "%.*s\n", (int)length - 2, value + 1);
    else
        text_printf(out, "%.*s\n", (int)length, value);
}

bool options_sort(arena *memory, const char *lines, sorted_options *out) {
    text lists[KIND_COUNT] = {{0}};
    for (const char *at = lines; *(at += strspn(at, " \n"));) {
        size_t length;
        option_kind kind = kind_at(at, &length);
        at += length;
        at += strspn(at, "= \n");
        length = value_length(at, kind);
        if (length)
            add_value(&lists[kind], kind, at, length);
        at += length;
    }
    *out = (sorted_options){.defines = text_finish(&lists[DEFINE], memory),
                            .folders = text_finish(&lists[FOLDER], memory),
                            .headers = text_finish(&lists[HEADER], memory),
                            .others = text_finish(&lists[OTHER], memory)};
    return out->defines && out->folders && out->headers && out->others;
}
