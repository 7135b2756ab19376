#include "tuner/compile/preamble.h"

#include "tuner/space/code_text.h"

#include <stdio.h>

enum { MOST_DEPTH = 64 };

/* What an #if means for the lines under it. */
typedef enum branch { BRANCH_ALWAYS, BRANCH_IGNORED, BRANCH_PERHAPS } branch;

static bool starts_with_any(const char *at, const char *const *starts, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strncmp(at, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

static bool is_costly(const char *header) {
    static const char *const starts[] = {
        "cub/",          "thrust/", "cuda/", "cooperative_groups", "cuda_fp", "cuda_bf16",
        "cuda_pipeline", "mma.h",   "curand"};
    return (*header == '<' || *header == '"') &&
           starts_with_any(header + 1, starts, COUNT_OF(starts));
}

static bool is_parameter(const program *source, const char *name) {
    char line[160];
    snprintf(line, sizeof line, "#define KERF_VALUE_%.*s ", (int)code_word_length(name), name);
    return strncmp(name, "KERF_", 5) == 0 || strstr(source->prologue, line);
}

/* A header may test such a macro, or use such a word. */
static bool may_bear_on_headers(const char *name) {
    static const char *const starts[] = {"_",    "CUB_", "THRUST_", "CCCL_", "LIBCUDACXX",
                                         "CUDA", "NV",   "NDEBUG",  "CG_",   "QUALIFIERS"};
    bool has_small_letter = false;
    for (size_t i = 0; i < code_word_length(name); i++)
        has_small_letter |= islower((unsigned char)name[i]) != 0;
    return has_small_letter || starts_with_any(name, starts, COUNT_OF(starts));
}

/* The name that `line` tests and the next line defines, or NULL. */
static const char *guarded_name(const char *line) {
    const char *tested = code_directive(line, "ifndef");
    const char *defined = tested ? code_directive(code_next_line(line), "define") : NULL;
    size_t length = defined ? code_word_length(tested) : 0;
    bool has_no_value = length && strncmp(tested, defined, length) == 0 &&
                        *code_skip_blanks(defined + length) == '\n';
    return has_no_value ? tested : NULL;
}

static branch branch_of(const char *line) {
    size_t length = strcspn(line, "\n");
    const char *absent = code_directive(line, "ifndef");
    if (memmem(line, length, "KERF_VALUE_", 11) || memmem(line, length, "KERF_HIDDEN_", 12) ||
        (absent && strncmp(absent, "__CUDACC_RTC__", 14) == 0))
        return BRANCH_IGNORED;
    return guarded_name(line) ? BRANCH_ALWAYS : BRANCH_PERHAPS;
}

typedef struct scan {
    branch open[MOST_DEPTH]; /* each includes those around it */
    int depth, braces;
    bool follows_guard;
} scan;

static void follow_conditions(scan *s, const char *line) {
    branch around = s->open[s->depth];
    if (code_directive(line, "if")) {
        branch own = branch_of(line);
        s->open[++s->depth] = around == BRANCH_IGNORED || own == BRANCH_ALWAYS ? around : own;
    } else if (code_directive(line, "el") && s->depth > 0) {
        s->open[s->depth] =
            s->open[s->depth - 1] == BRANCH_IGNORED ? BRANCH_IGNORED : BRANCH_PERHAPS;
    } else if (code_directive(line, "endif") && s->depth > 0) {
        s->depth--;
    } else if (!code_directive(line, "")) {
        for (const char *at = line; *at && *at != '\n'; at++)
            s->braces += (*at == '{') - (*at == '}');
    }
}

/* It stops at the first line after which reading a header earlier could change what it means. */
static void write_includes(const program *source, text *out) {
    scan s = {0};
    for (const char *line = source->source; *line && s.depth + 1 < MOST_DEPTH;
         line = code_next_line(line)) {
        const char *header = code_directive(line, "include"),
                   *defined = code_directive(line, "define");
        defined = defined ? defined : code_directive(line, "undef");
        bool counts = s.open[s.depth] != BRANCH_IGNORED && !s.follows_guard;
        if (counts && defined && !is_parameter(source, defined) && may_bear_on_headers(defined))
            return;
        if (counts && header && is_costly(header)) {
            if (s.open[s.depth] != BRANCH_ALWAYS || s.braces != 0)
                return;
            text_printf(out, "#include %.*s\n", (int)strcspn(header, "\n"), header);
        }
        s.follows_guard = guarded_name(line) != NULL;
        follow_conditions(&s, line);
    }
}

void preamble_write(const program *source, text *out) {
    text includes = {0};
    if (strstr(source->source, "include"))
        write_includes(source, &includes);
    /* The headers see the options' macros, but never the parameters. */
    for (const char *line = source->prologue; includes.length && *line;
         line = code_next_line(line)) {
        const char *name = code_directive(line, "define");
        if (name && !is_parameter(source, name))
            text_append(out, line, (size_t)(code_next_line(line) - line));
    }
    text_add(out, text_string(&includes));
    out->failed |= includes.failed;
    text_free(&includes);
}
