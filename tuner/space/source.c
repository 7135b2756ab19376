#include "tuner/space/source.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/map.h"

#include <ctype.h>

typedef struct flattener {
    const source_place *place;
    text out;
    const char *open_files[SOURCE_MAX_NESTING];
    size_t nesting, bytes_read;
    map finished; /* headers with a guard that are certain to have been compiled already */
    kerf_error *err;
} flattener;

typedef struct file_text {
    const char *name; /* from the space's folder */
    char *code;
} file_text;

static bool in_word(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

const char *find_word(const char *code, const char *word) {
    size_t length = strlen(word);
    for (const char *at = code; (at = strstr(at, word)); at += length)
        if ((at == code || !in_word(at[-1])) && !in_word(at[length]))
            return at;
    return NULL;
}

/* `known` is an earlier place that is in one, or NULL. */
static bool is_in_directive(const char *code, const char *known, const char *at) {
    while (at != known && at > code && (at[-1] != '\n' || (at - 1 > code && at[-2] == '\\')))
        at--;
    return at == known || at[strspn(at, " \t")] == '#';
}

static void blank_comments(char *code) {
    const char *known = NULL;
    for (char *at = code; *(at += strcspn(at, "/\"'"));) {
        char *end = at + 1;
        if (*at != '/') {
            while (*end && *end != '\n' && *end != *at)
                end += *end == '\\' && end[1] ? 2 : 1;
            at = end + (*end != '\0');
            continue;
        }
        if (*end == '/') {
            do
                end = strchrnul(end + 1, '\n');
            while (*end && end[-1] == '\\');
        } else if (*end == '*') {
            char *closing = strstr(end + 1, "*/");
            end = closing ? closing + 2 : strchr(end, '\0');
        } else {
            at = end;
        }
        /* A comment's line breaks stay; inside a directive they must not end it. */
        bool in_directive =
            memchr(at, '\n', (size_t)(end - at)) && is_in_directive(code, known, at);
        known = in_directive ? end : known;
        for (; at < end; at++)
            if (*at != '\n')
                *at = in_directive && at + 1 < end && at[1] == '\n' ? '\\' : ' ';
    }
}

/* Removes "./" and "folder/../", so that one file has one name. */
static void tidy_path(char *path) {
    char *root = path + (*path == '/'), *out = root;
    for (const char *at = root; *at;) {
        size_t length = strcspn(at, "/"), taken = length + (at[length] == '/');
        bool up = length == 2 && strncmp(at, "..", 2) == 0;
        if (up && out > root) {
            for (out--; out > root && out[-1] != '/';)
                out--;
        } else if (length > 1 || (length == 1 && *at != '.')) {
            out = (char *)memmove(out, at, taken) + taken;
            root = up ? out : root;
        }
        at += taken;
    }
    *out = '\0';
}

static char *path_of(const flattener *f, arena *memory, const char *name) {
    char *path = arena_printf(memory, "%s%s", *name == '/' ? "" : f->place->folder, name);
    if (path && f->place->embedded)
        tidy_path(path);
    return path;
}

static void unify_line_ends(char *code) {
    char *out = strchrnul(code, '\r');
    for (const char *in = out; *in; in++)
        if (*in != '\r' || in[1] != '\n')
            *out++ = (char)(*in == '\r' ? '\n' : *in);
    *out = '\0';
}

static bool read_text(flattener *f, arena *memory, file_text *file) {
    const char *path = path_of(f, memory, file->name);
    if (!path)
        return fail_memory(f->err);
    text raw = {0};
    const embedded_file *built_in = f->place->embedded ? embedded_find(path) : NULL;
    if (built_in)
        text_append(&raw, built_in->data, built_in->bytes);
    bool ok = built_in || file_read(path, SOURCE_MAX_BYTES, &raw, f->err);
    if (ok && strlen(text_string(&raw)) != raw.length)
        ok = fail_input(f->err, "%s is binary or UTF-16, not source text; save it as UTF-8", path);
    f->bytes_read += raw.length + 1024; /* an empty file costs time too */
    file->code = text_finish(&raw, memory);
    if (!ok || !file->code)
        return ok && fail_memory(f->err);
    if (f->bytes_read > SOURCE_MAX_BYTES)
        return fail_input(f->err, "with its headers the source passes the limit of %s",
                          bytes_text(SOURCE_MAX_BYTES).string);
    file->code += bom_length(file->code);
    unify_line_ends(file->code);
    blank_comments(file->code);
    /* A bundle is JSON, which would not give such a byte back. */
    const char *bad = find_bad_utf8(file->code);
    if (!bad)
        return true;
    error_set(f->err, KERF_BAD_INPUT, "this is not UTF-8; save the file as UTF-8");
    json_prefix_place(file->code, bad, f->err);
    return fail_at(f->err, "%s", path);
}

/* If `line` is a directive that starts with `word`, what follows the word; else NULL. */
static const char *directive(const char *line, const char *word) {
    line += strspn(line, " \t");
    if (*line != '#')
        return NULL;
    line += 1 + strspn(line + 1, " \t");
    if (strncmp(line, word, strlen(word)) != 0)
        return NULL;
    return line + strlen(word) + strspn(line + strlen(word), " \t");
}

static bool is_pragma_once(const char *line) {
    const char *rest = directive(line, "pragma");
    return rest && strncmp(rest, "once", 4) == 0 && !in_word(rest[4]);
}

static const char *next_line(const char *line) {
    const char *end = strchrnul(line, '\n');
    return end + (*end != '\0');
}

static bool has_pragma_once(const char *code) {
    for (const char *line = strstr(code, "once") ? code : ""; *line; line = next_line(line))
        if (is_pragma_once(line))
            return true;
    return false;
}

/* Whether all of `code` stands inside #ifndef X, #define X ... #endif. */
static bool has_guard(const char *code) {
    const char *line = code + strspn(code, " \t\n"), *tested = directive(line, "ifndef");
    const char *defined = tested ? directive(next_line(line), "define") : NULL;
    size_t length = defined ? strcspn(tested, " \t\n") : 0;
    if (!defined || strncmp(tested, defined, length) != 0 || in_word(defined[length]))
        return false;
    int depth = 0;
    do {
        if (depth == 1 && directive(line, "el"))
            return false;
        depth += (directive(line, "if") != NULL) - (directive(line, "endif") != NULL);
        line = next_line(line);
    } while (*line && depth > 0);
    return !line[strspn(line, " \t\n")];
}

/* Sets *found to the file that an #include names, or to NULL. */
static bool find_header(flattener *f, arena *memory, const char *includer, const char *operand,
                        const char **found) {
    *found = NULL;
    bool quoted = *operand == '"';
    int length = quoted || *operand == '<' ? (int)strcspn(operand + 1, "\">\n") : 0;
    const char *slash = strrchr(includer, '/');
    for (size_t i = !quoted; length && !*found && i <= f->place->include_count; i++) {
        const char *folder = i ? f->place->include_folders[i - 1] : includer;
        int kept = i ? (int)strlen(folder) : slash ? (int)(slash - includer) : 0;
        kept = operand[1] == '/' ? 0 : kept;
        char *name =
            arena_printf(memory, "%.*s%s%.*s", kept, folder, kept ? "/" : "", length, operand + 1);
        if (name)
            tidy_path(name);
        const char *path = name ? path_of(f, memory, name) : NULL;
        if (!path)
            return fail_memory(f->err);
        if (f->place->embedded ? embedded_find(path) != NULL : file_exists(path))
            *found = name;
    }
    return true;
}

static void mark_line(flattener *f, size_t number, const char *name) {
    text_printf(&f->out, "#line %zu \"", number);
    while (*name) {
        size_t plain = strcspn(name, "\"\\\n");
        text_append(&f->out, plain ? name : "_", plain ? plain : 1);
        name += plain ? plain : 1;
    }
    text_add(&f->out, "\"\n");
}

static bool flatten(flattener *f, const char *name, bool certain);

static bool copy_lines(flattener *f, arena *memory, const file_text *file, bool certain,
                       int guard_depth) {
    int depth = 0;
    size_t number = 1;
    bool inlined = false;
    mark_line(f, 1, file->name);
    for (const char *line = file->code; *line; line = next_line(line), number++) {
        size_t length = (size_t)(strchrnul(line, '\n') - line);
        while (length && line[length - 1] == ' ')
            length--;
        if (!memchr(line, '#', length)) {
            text_append(&f->out, line, length);
            text_append(&f->out, "\n", 1);
            continue;
        }
        const char *operand = directive(line, "include"), *header = NULL;
        if (operand && !find_header(f, memory, file->name, operand, &header))
            return false;
        if (header && !flatten(f, header, certain && depth == guard_depth))
            return false;
        if (!header && !is_pragma_once(line))
            text_append(&f->out, line, length);
        text_add(&f->out, "\n");
        depth += (directive(line, "if") != NULL) - (directive(line, "endif") != NULL);
        inlined |= header != NULL;
        /* A #line in a branch that the compiler skips has no effect, so say it again after. */
        bool ends_branch = directive(line, "el") || directive(line, "endif");
        if (header || (inlined && ends_branch && line[length - 1] != '\\'))
            mark_line(f, number + 1, file->name);
    }
    return true;
}

/* `certain`: no #if can hide this inclusion. */
static bool flatten(flattener *f, const char *name, bool certain) {
    uint64_t identity = hash_string(0, name);
    if (map_get(&f->finished, identity) || name_index(name, f->open_files, f->nesting) >= 0)
        return true;
    if (f->nesting == SOURCE_MAX_NESTING)
        return fail_input(f->err, "%s: headers nest deeper than the limit of %d", name,
                          SOURCE_MAX_NESTING);
    arena memory = {0};
    file_text file = {.name = name};
    bool ok = read_text(f, &memory, &file);
    bool once = ok && has_pragma_once(file.code), guarded = ok && has_guard(file.code);
    if (once)
        text_printf(&f->out, "#ifndef KERF_ONCE_%s\n#define KERF_ONCE_%s\n",
                    hash_text(identity).string, hash_text(identity).string);
    f->open_files[f->nesting++] = name;
    ok = ok && copy_lines(f, &memory, &file, certain, guarded);
    f->nesting--;
    text_add(&f->out, once ? "#endif\n" : "");
    arena_free(&memory);
    bool finished = certain && (once || guarded);
    return ok && (!finished || map_put(&f->finished, identity, f) || fail_memory(f->err));
}

kernel_source *source_read(arena *memory, const source_place *place, const char *name,
                           kerf_error *err) {
    flattener f = {.place = place, .err = err};
    bool ok = flatten(&f, name, true) && (!f.out.failed || fail_memory(err));
    kernel_source *result = ok ? source_from_text(memory, name, text_string(&f.out), err) : NULL;
    text_free(&f.out);
    map_free(&f.finished);
    return result;
}

/* In `template <typename T, int N = 4>`, each word that follows another and ends a declaration. */
static char *list_template_parameters(arena *memory, const char *code) {
    static const char spaces[] = " \t\n";
    text names = {0};
    for (const char *at = code; (at = find_word(at, "template"));) {
        at += strlen("template");
        at += strspn(at, spaces);
        const char *end = *at == '<' ? at + strcspn(at, ">({;") : at;
        for (bool follows_word = false; at < end; at += strspn(at, spaces)) {
            const char *word = at;
            while (in_word(*at))
                at++;
            if (follows_word && at > word && strchr(",=>", at[strspn(at, spaces)]))
                text_printf(&names, "%.*s ", (int)(at - word), word);
            follows_word = at > word;
            at += at == word;
        }
    }
    return text_finish(&names, memory);
}

/* Leaves out what a comment or a move to another file would change. False if memory ran out. */
static bool hash_code(const char *flat, uint64_t *out) {
    text code = {0};
    for (const char *line = flat, *next; *line; line = next) {
        next = next_line(line);
        bool continued = line - flat >= 2 && line[-2] == '\\';
        const char *at = line + (continued ? 0 : strspn(line, " \t"));
        if (!continued && (*at == '\n' || strncmp(at, "#line ", 6) == 0))
            continue;
        const char *literal = at + strcspn(at, "\"'\n");
        for (const char *gap; (gap = memmem(at, (size_t)(literal - at), "  ", 2));
             at = gap + strspn(gap, " "))
            text_append(&code, at, (size_t)(gap + 1 - at));
        text_append(&code, at, (size_t)(next - at));
    }
    bool ok = !code.failed;
    *out = hash_bytes(0, text_string(&code), code.length);
    text_free(&code);
    return ok;
}

kernel_source *source_from_text(arena *memory, const char *name, const char *flat,
                                kerf_error *err) {
    kernel_source *result = arena_array(memory, 1, sizeof *result);
    const char *copy = arena_string(memory, flat), *name_copy = arena_string(memory, name);
    const char *template_parameters = list_template_parameters(memory, flat);
    uint64_t code_hash;
    if (!result || !copy || !name_copy || !template_parameters || !hash_code(flat, &code_hash))
        return (void)fail_memory(err), NULL;
    *result = (kernel_source){.name = name_copy,
                              .text = copy,
                              .length = strlen(copy),
                              .hash = hash_string(0, copy),
                              .code_hash = code_hash,
                              .pastes_tokens = strstr(copy, "##") != NULL,
                              .template_parameters = template_parameters};
    return result;
}
