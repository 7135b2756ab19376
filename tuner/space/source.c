#include "tuner/space/source.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/json.h"
#include "tuner/space/header_names.h"

#include <stdlib.h>

typedef struct flattener {
    const source_place *place;
    text out, files;
    const char *open_files[SOURCE_MAX_NESTING];
    size_t nesting, bytes_read;
    map finished;        /* headers with a guard that are certain to have been compiled already */
    bool follows_macros; /* which few sources need, so it starts when an #include has one */
    macro_table macros;
    kerf_error *err;
} flattener;

typedef struct file_text {
    const char *name; /* from the space's folder */
    char *code;
} file_text;

static const char TEXT_NAME[] = "<source>";

bool source_asks_for_specific_arch(const char *code) {
    static const char *const signs[] = {"wgmma.",
                                        "setmaxnreg.",
                                        "tcgen05.",
                                        "__CUDA_ARCH_FEAT_",
                                        "__CUDA_ARCH_SPECIFIC__",
                                        "__CUDA_ARCH_FAMILY_SPECIFIC__"};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (strstr(code, signs[i]))
            return true;
    return false;
}

bool source_is_text(const char *given) {
    return strchr(given, '\n') || (strchr(given, '(') && strchr(given, '{') && strchr(given, '}'));
}

bool source_folder_is_toolkits(const char *folder) {
    static const char *const signs[] = {"cuda_runtime.h", "../cuda_runtime.h"};
    for (size_t i = 0; *folder == '/' && i < COUNT_OF(signs); i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", folder, signs[i]);
        if (file_exists(path))
            return true;
    }
    return false;
}

void source_tidy_path(char *path) {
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
        source_tidy_path(path);
    return path;
}

static bool read_file(flattener *f, const char *path, text *raw) {
    const embedded_file *built_in = f->place->embedded ? embedded_find(path) : NULL;
    if (built_in) {
        text_append(raw, built_in->data, built_in->bytes);
        return true;
    }
    text_printf(&f->files, "%s\n", path);
    return file_read(path, SOURCE_MAX_BYTES, raw, f->err) &&
           (strlen(text_string(raw)) == raw->length ||
            fail_input(f->err, "%s is binary or UTF-16, not source text; save it as UTF-8", path));
}

/* `given` is the text itself, or NULL. */
static bool read_text(flattener *f, arena *memory, const char *given, file_text *file) {
    const char *path = given ? file->name : path_of(f, memory, file->name);
    if (!path)
        return fail_memory(f->err);
    text raw = {0};
    text_add(&raw, given ? given : "");
    bool ok = given || read_file(f, path, &raw);
    f->bytes_read += raw.length + 1024; /* an empty file costs time too */
    file->code = text_finish(&raw, memory);
    if (!ok || !file->code)
        return ok && fail_memory(f->err);
    if (f->bytes_read > SOURCE_MAX_BYTES)
        return fail_input(f->err, "with its headers the source passes the limit of %s",
                          bytes_text(SOURCE_MAX_BYTES).string);
    file->code += bom_length(file->code);
    code_clean(file->code);
    /* A bundle is JSON, which would not give such a byte back. */
    const char *bad = find_bad_utf8(file->code);
    if (!bad)
        return true;
    error_set(f->err, KERF_BAD_INPUT, "this is not UTF-8; save the file as UTF-8");
    json_prefix_place(file->code, bad, f->err);
    return fail_at(f->err, "%s", path);
}

static bool is_pragma_once(const char *line) {
    const char *rest = code_directive(line, "pragma");
    return rest && strncmp(rest, "once", 4) == 0 && !code_in_word(rest[4]);
}

static bool has_pragma_once(const char *code) {
    for (const char *line = strstr(code, "once") ? code : ""; *line; line = code_next_line(line))
        if (is_pragma_once(line))
            return true;
    return false;
}

/* Whether all of `code` stands inside #ifndef X, #define X ... #endif. */
static bool has_guard(const char *code) {
    const char *line = code + strspn(code, " \t\n"), *tested = code_directive(line, "ifndef");
    const char *defined = tested ? code_directive(code_next_line(line), "define") : NULL;
    size_t length = defined ? strcspn(tested, " \t\n") : 0;
    if (!defined || strncmp(tested, defined, length) != 0 || code_in_word(defined[length]))
        return false;
    int depth = 0;
    do {
        if (depth == 1 && code_directive(line, "el"))
            return false;
        depth += (code_directive(line, "if") != NULL) - (code_directive(line, "endif") != NULL);
        line = code_next_line(line);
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
            source_tidy_path(name);
        const char *path = name ? path_of(f, memory, name) : NULL;
        if (!path)
            return fail_memory(f->err);
        if (f->place->embedded ? embedded_find(path) != NULL : file_exists(path))
            *found = name;
    }
    if (*found || !length || f->place->has_toolkit_headers || f->place->embedded)
        return true;
    /* OpenCL's compilers also look in the working folder. */
    char *name = arena_copy(memory, operand + 1, (size_t)length), path[PATH_MAX];
    if (name && file_exists(name) && realpath(name, path))
        *found = name = arena_string(memory, path);
    return name || fail_memory(f->err);
}

static bool flatten(flattener *f, const char *name, bool certain);

static void refuse_include(flattener *f, const file_text *file, size_t number) {
    code_mark_line(&f->out, number, file->name);
    text_add(&f->out,
             "#error kerf cannot tell which file this #include names; write the name out\n");
}

/* Writes one branch of an #if for each file that it may name. Sets *replaced if it wrote any. */
static bool follow_macro(flattener *f, arena *memory, const file_text *file, size_t number,
                         const char *operand, bool *replaced) {
    header_name *names;
    size_t count;
    const char **headers;
    if (!header_names_find(&f->macros, operand, &names, &count) ||
        !(headers = arena_array(memory, count, sizeof *headers)))
        return fail_memory(f->err);
    for (size_t i = 0; i < count; i++) {
        if (!find_header(f, memory, file->name, names[i].operand, &headers[i]))
            return false;
        bool is_named = *names[i].operand == '"' || *names[i].operand == '<';
        bool may_be_toolkits = f->place->has_toolkit_headers && !*names[i].condition;
        *replaced |= headers[i] || !(is_named || may_be_toolkits);
    }
    for (size_t i = 0; *replaced && i < count; i++) {
        text_printf(&f->out, "#%s %s\n", i ? "elif" : "if",
                    *names[i].condition ? names[i].condition : "1");
        if (headers[i] && !flatten(f, headers[i], false))
            return false;
        code_mark_line(&f->out, number, file->name);
        if (!headers[i] && (*names[i].operand == '"' || *names[i].operand == '<'))
            text_printf(&f->out, "#include %s\n", names[i].operand);
        else if (!headers[i])
            refuse_include(f, file, number);
    }
    if (*replaced) {
        text_add(&f->out, "#else\n");
        refuse_include(f, file, number);
        text_add(&f->out, "#endif\n");
    }
    return true;
}

/* Writes what an #include stands for, if that is the user's. Sets *replaced if so. */
static bool follow_include(flattener *f, arena *memory, const file_text *file, size_t number,
                           const char *operand, bool certain, bool *replaced) {
    const char *header;
    if (strncmp(operand, "_next", 5) == 0)
        return true;
    operand = code_skip_blanks(operand);
    if (code_in_word(*operand)) {
        bool was_following = f->follows_macros;
        f->follows_macros = true;
        return !was_following || follow_macro(f, memory, file, number, operand, replaced);
    }
    if (!find_header(f, memory, file->name, operand, &header))
        return false;
    *replaced = header;
    return !header || flatten(f, header, certain);
}

/* Sets *marked if it wrote lines before this one. The space's own names replace the source's. */
static bool note_macro(flattener *f, arena *memory, const char *line, bool *marked) {
    macro_text macro;
    if (!f->follows_macros || !code_read_define(line, &macro))
        return true;
    const char *name = arena_copy(memory, macro.name, macro.name_length);
    if (name && f->place->own_names && find_word(f->place->own_names, name))
        return true;
    if ((*marked = macro_table_decides(&f->macros, &macro)))
        header_names_mark(&macro, &f->out);
    return (name && macro_table_add(&f->macros, &macro)) || fail_memory(f->err);
}

static bool copy_lines(flattener *f, arena *memory, const file_text *file, bool certain,
                       int guard_depth) {
    int depth = 0;
    size_t number = 1;
    bool inlined = false;
    code_mark_line(&f->out, 1, file->name);
    for (const char *line = file->code; *line; line = code_next_line(line), number++) {
        size_t length = (size_t)(strchrnul(line, '\n') - line);
        while (length && line[length - 1] == ' ')
            length--;
        if (!memchr(line, '#', length)) {
            text_append(&f->out, line, length);
            text_append(&f->out, "\n", 1);
            continue;
        }
        const char *operand = code_directive(line, "include");
        bool replaced = false, marked = false;
        if (!note_macro(f, memory, line, &marked) ||
            (operand && !follow_include(f, memory, file, number, operand,
                                        certain && depth == guard_depth, &replaced)))
            return false;
        if (marked)
            code_mark_line(&f->out, number, file->name);
        if (!replaced && !is_pragma_once(line))
            text_append(&f->out, line, length);
        text_add(&f->out, "\n");
        for (const char *end = code_line_end(line); replaced && strchrnul(line, '\n') < end;
             number++)
            line = code_next_line(line);
        depth += (code_directive(line, "if") != NULL) - (code_directive(line, "endif") != NULL);
        inlined |= replaced || marked;
        /* A #line in a branch that the compiler skips has no effect, so say it again after. */
        bool ends_branch = code_directive(line, "el") || code_directive(line, "endif");
        if (replaced || (inlined && ends_branch && line[length - 1] != '\\'))
            code_mark_line(&f->out, number + 1, file->name);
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
    bool ok = read_text(f, &memory, NULL, &file);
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

static bool flatten_part(flattener *f, const char *given) {
    if (!source_is_text(given))
        return flatten(f, given, true);
    arena memory = {0};
    file_text file = {.name = TEXT_NAME};
    bool ok = read_text(f, &memory, given, &file) && copy_lines(f, &memory, &file, true, 0);
    arena_free(&memory);
    return ok;
}

static bool flatten_first_header(flattener *f, const char *name) {
    arena memory = {0};
    const char *operand = arena_printf(&memory, "\"%s\"", name), *header = NULL;
    bool ok = operand ? find_header(f, &memory, "", operand, &header) : fail_memory(f->err);
    if (ok && !header)
        text_printf(&f->out, "#include <%s>\n", name);
    ok = ok && (!header || flatten(f, header, true));
    arena_free(&memory);
    return ok;
}

static bool flatten_all(flattener *f, const char *const *parts, size_t count) {
    text_clear(&f->out);
    text_clear(&f->files);
    map_free(&f->finished);
    f->finished = (map){0};
    f->bytes_read = 0;
    macro_text macro;
    for (const char *line = f->place->macros; f->follows_macros && line && *line;
         line = code_next_line(line))
        if (code_read_define(line, &macro) && !macro_table_add(&f->macros, &macro))
            return fail_memory(f->err);
    for (size_t i = 0; i < f->place->first_header_count; i++)
        if (!flatten_first_header(f, f->place->first_headers[i]))
            return false;
    for (size_t i = 0; i < count; i++)
        if (!flatten_part(f, parts[i]))
            return false;
    return !(f->out.failed || f->files.failed) || fail_memory(f->err);
}

kernel_source *source_join(arena *memory, const source_place *place, const char *name,
                           const char *const *parts, size_t count, kerf_error *err) {
    enum { MAX_PASSES = 16 };
    flattener f = {.place = place, .err = err};
    bool ok = flatten_all(&f, parts, count);
    /* A definition is marked once an #include is known to depend on it, which comes later. */
    size_t deciding = SIZE_MAX;
    for (int pass = 0; ok && f.follows_macros && deciding != f.macros.deciding.count; pass++) {
        deciding = f.macros.deciding.count;
        ok = pass < MAX_PASSES ? flatten_all(&f, parts, count)
                               : fail_input(err, "macros name headers over %d deep", MAX_PASSES);
    }
    kernel_source *result = ok ? source_from_text(memory, name, text_string(&f.out), err) : NULL;
    if (result && !(result->files = arena_string(memory, text_string(&f.files)))) {
        (void)fail_memory(err);
        result = NULL;
    }
    text_free(&f.out);
    text_free(&f.files);
    map_free(&f.finished);
    macro_table_free(&f.macros);
    return result;
}

kernel_source *source_read(arena *memory, const source_place *place, const char *name,
                           kerf_error *err) {
    return source_join(memory, place, name, &name, 1, err);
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
            while (code_in_word(*at))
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
        next = code_next_line(line);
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
    if (!result || !copy || !name_copy || !template_parameters || !hash_code(flat, &code_hash)) {
        (void)fail_memory(err);
        return NULL;
    }
    *result = (kernel_source){.name = name_copy,
                              .text = copy,
                              .files = "",
                              .length = strlen(copy),
                              .code_hash = code_hash,
                              .has_named_headers = strstr(copy, HEADER_MARK) != NULL,
                              .pastes_tokens = strstr(copy, "##") != NULL,
                              .template_parameters = template_parameters};
    return result;
}
