/* Sources, include folders and compiler options. */
#include "base/file.h"
#include "base/hash.h"
#include "tuner/space/options.h"
#include "tuner/space/overrides.h"
#include "tuner/space/reader.h"

#include <stdlib.h>

enum { MAX_PARTS = 64 };
static const char *const BACKEND_KEYS[] = {"cuda", "opencl", NULL};

/* BACKEND_COUNT if it does not show. */
static backend_id backend_of(const char *part) {
    static const char *const other_extensions[BACKEND_COUNT] = {".cuh", ".opencl"};
    if (source_is_text(part))
        return find_word(part, "__global__") ? BACKEND_CUDA : BACKEND_OPENCL;
    const char *extension = strrchr(part, '.');
    backend_id which = 0;
    while (which < BACKEND_COUNT &&
           (!extension || (strcasecmp(extension, BACKEND_TRAITS[which].extension) != 0 &&
                           strcasecmp(extension, other_extensions[which]) != 0)))
        which++;
    return which;
}

const cJSON *source_for(const cJSON *json, backend_id backend) {
    if (cJSON_IsObject(json)) {
        const cJSON *own = json_get(json, BACKEND_NAMES[backend]);
        return cJSON_IsString(own) || cJSON_IsArray(own) ? own : NULL;
    }
    backend_id shown = cJSON_IsString(json) ? backend_of(json->valuestring) : BACKEND_COUNT;
    for (const cJSON *part = json ? json->child : NULL; part; part = part->next)
        if (cJSON_IsString(part) && backend_of(part->valuestring) != BACKEND_COUNT)
            shown = backend_of(part->valuestring);
    return shown == backend ? json : NULL;
}

static bool read_part(reader *r, const cJSON *json, void *out) {
    *(const char **)out = cJSON_GetStringValue(json);
    return (cJSON_IsString(json) && source_is_text(json->valuestring)) || read_string(r, json, out);
}

static const char *name_of_parts(reader *r, const char **parts, size_t count) {
    text name = {0};
    for (size_t i = 0; i < count; i++) {
        text_add(&name, i ? " + " : "");
        if (source_is_text(parts[i]))
            text_printf(&name, "<source %.8s>", hash_text(hash_string(0, parts[i])).string);
        else
            text_add(&name, parts[i]);
    }
    return text_finish(&name, &r->space->memory);
}

static bool add_source(reader *r, const char *name, const char **parts, size_t count) {
    space *s = r->space;
    if (s->source_count == MAX_SOURCES)
        return fail_input(r->err, "more sources than the limit of %d", MAX_SOURCES);
    const char *bundled = json_string(r->bundled_sources, name, NULL);
    if (r->bundled_sources && !bundled)
        return fail_input(r->err, "the stored space lacks %s", name);
    kernel_source *added = bundled ? source_from_text(&s->memory, name, bundled, r->err)
                                   : source_join(&s->memory, &r->place, name, parts, count, r->err);
    if (!added || (!s->sources && !(s->sources = reader_alloc(r, MAX_SOURCES, sizeof *s->sources))))
        return false;
    s->sources[s->source_count] = r->sources[s->source_count] = added;
    s->source_count++;
    return true;
}

bool read_source(reader *r, const cJSON *json, void *out) {
    space *s = r->space;
    if (!cJSON_IsString(json) && !cJSON_IsArray(json) &&
        !json_check_keys(json, BACKEND_KEYS, r->err))
        return false;
    const cJSON *own = source_for(json, s->backend);
    if (!own || (cJSON_IsArray(own) && !own->child))
        return fail_input(r->err, "no file for %s", BACKEND_NAMES[s->backend]);
    const char *only = own->valuestring, **parts = &only;
    size_t count = 1, index = 0;
    list_shape shape = {false, sizeof *parts, MAX_PARTS, read_part};
    if (cJSON_IsArray(own) && !read_list(r, own, shape, &parts, &count))
        return false;
    const char *name = name_of_parts(r, parts, count);
    if (!name)
        return fail_memory(r->err);
    while (index < s->source_count && strcmp(name, s->sources[index]->name) != 0)
        index++;
    if (index == s->source_count && !add_source(r, name, parts, count))
        return false;
    *(const kernel_source **)out = s->sources[index];
    return true;
}

static bool add_name(reader *r, const char ***list, size_t *count, const char *name) {
    if (!name || !(*list = arena_grow(&r->space->memory, *list, *count, sizeof **list)))
        return fail_memory(r->err);
    (*list)[(*count)++] = name;
    return true;
}

static bool add_include(reader *r, const char *folder) {
    return add_name(r, &r->place.include_folders, &r->place.include_count, folder);
}

static bool read_include(reader *r, const cJSON *json, void *out) {
    return read_string(r, json, out) && add_include(r, *(const char **)out);
}

static bool read_includes(reader *r, const cJSON *json, void *out) {
    enum { MAX_FOLDERS = 64 };
    size_t count;
    return read_list(r, json, (list_shape){false, sizeof(char *), MAX_FOLDERS, read_include}, out,
                     &count);
}

/* "-O{LEVEL}" becomes the expression ['-O', (LEVEL)], whose items are joined when it is used. */
static bool read_option(reader *r, const cJSON *json, void *out) {
    const char *option;
    if (!read_string(r, json, &option))
        return false;
    text_printf(&r->options, "%s\n", option);
    /* Fingerprints hold this form as an empty option. */
    if (strncmp(option, "-I", 2) == 0 && option[2] && !strstr(option, " -"))
        option = "";
    text pieces = {0};
    text_add(&pieces, "[");
    for (const char *at = option; *at;) {
        bool computed = *at == '{' && strchr(at, '}');
        int length = computed      ? (int)strcspn(at, "}") + 1
                     : *at == '\'' ? 1
                                   : 1 + (int)strcspn(at + 1, "{'");
        if (computed)
            text_printf(&pieces, "(%.*s), ", length - 2, at + 1);
        else
            text_printf(&pieces, *at == '\'' ? "\"%.*s\", " : "'%.*s', ", length, at);
        at += length;
    }
    text_add(&pieces, "]");
    bool ok = pieces.failed ? fail_memory(r->err)
                            : (*(const expr **)out = reader_compile(r, pieces.data)) != NULL;
    text_free(&pieces);
    return ok;
}

static bool read_option_list(reader *r, const cJSON *json, void *out) {
    enum { MAX_OPTIONS = 128 };
    expr_list *options = out;
    return read_list(r, json, (list_shape){false, sizeof *options->items, MAX_OPTIONS, read_option},
                     &options->items, &options->count);
}

static bool read_options(reader *r, const cJSON *json, void *out) {
    if (!cJSON_IsObject(json))
        return read_option_list(r, json, out);
    return json_check_keys(json, BACKEND_KEYS, r->err) &&
           read_optional(r, json, BACKEND_NAMES[r->space->backend], read_option_list, out);
}

/* A path in an option starts at the space's folder, or else where the compiler would start it. */
static const char *find_from_option(reader *r, const char *line) {
    arena *memory = &r->space->memory;
    const char *given = arena_copy(memory, line, strcspn(line, "\n"));
    const char *own = given ? arena_printf(memory, "%s%s", r->place.folder, given) : NULL;
    char path[PATH_MAX];
    if (!own || *given == '/' || r->place.embedded || realpath(own, path) || !realpath(given, path))
        return given;
    return arena_string(memory, path);
}

static bool follow_options(reader *r, const sorted_options *sorted) {
    if (r->bundled_sources)
        return true;
    if (strchr(sorted->folders, '{') || strchr(sorted->headers, '{'))
        return fail_input(
            r->err, "options: a folder or header cannot be an expression; choose it with #if");
    for (const char *line = sorted->folders; *line; line = code_next_line(line)) {
        const char *folder = find_from_option(r, line);
        if (!(folder && source_folder_is_toolkits(folder)) && !add_include(r, folder))
            return false;
    }
    for (const char *line = sorted->headers; *line; line = code_next_line(line))
        if (!add_name(r, &r->place.first_headers, &r->place.first_header_count,
                      find_from_option(r, line)))
            return false;
    return true;
}

/* What an #include may find among the macros that the space defines. */
static bool list_macros(reader *r) {
    enum { MOST_VALUES = 256 };
    space *s = r->space;
    text names = {0}, lines = {0};
    short_text digits;
    text_add(&lines, r->option_defines);
    for (const named_value *c = s->constants.items; c < s->constants.items + s->constants.count;
         c++) {
        text_printf(&names, "%s ", c->name);
        text_printf(&lines, "#define %s %s\n", c->name, value_text(c->value, &digits));
    }
    for (size_t i = 0; i < s->parameter_count - (s->pipelined ? 2 : 0); i++) {
        const parameter *p = &s->parameters[i];
        text_printf(&names, "%s ", p->name);
        for (size_t j = 0; !r->bundled_sources && j < p->value_count && j < MOST_VALUES; j++)
            text_printf(&lines, "#define %s %s\n", p->name, value_text(p->values[j], &digits));
    }
    r->place.own_names = text_finish(&names, &s->memory);
    r->place.macros = text_finish(&lines, &s->memory);
    return (r->place.own_names && r->place.macros) || fail_memory(r->err);
}

static bool read_compiler(reader *r, const cJSON *json, void *out) {
    static const char *const names[COMPILER_CHOICE_COUNT] = {"auto", "nvrtc", "nvcc", "none"};
    int index = 0;
    bool ok = read_choice(r, json, names, COMPILER_CHOICE_COUNT, &index);
    bool has_choice =
        ok && (index == COMPILER_NONE || !BACKEND_TRAITS[r->space->backend].driver_compiles);
    *(compiler_choice *)out = has_choice ? (compiler_choice)index : COMPILER_AUTO;
    return ok;
}

bool read_compilation(reader *r, const cJSON *root) {
    space *s = r->space;
    const char **folders;
    sorted_options sorted;
    r->place.has_toolkit_headers = BACKEND_TRAITS[s->backend].has_toolkit_headers;
    if (!read_optional(r, root, "compiler", read_compiler, &s->compiler) ||
        !read_optional(r, root, "include", read_includes, &folders) ||
        !read_optional(r, root, "options", read_options, &s->options))
        return false;
    if (r->options.failed || !options_sort(&s->memory, text_string(&r->options), &sorted))
        return fail_memory(r->err);
    r->option_defines = sorted.defines;
    return follow_options(r, &sorted) && list_macros(r) &&
           read_required(r, root, "source", read_source, &r->main_source);
}

bool finish_sources(reader *r) {
    static const char *const compilers_own[BACKEND_COUNT] = {"__CUDACC__ __CUDA_ARCH__",
                                                             "__OPENCL_VERSION__"};
    space *s = r->space;
    text predefined = {0};
    macro_text macro;
    bool may_be_nvrtc = r->place.has_toolkit_headers && s->compiler != COMPILER_NVCC;
    text_printf(&predefined, "%s%s%s", r->place.own_names, compilers_own[s->backend],
                may_be_nvrtc ? " __CUDACC_RTC__" : "");
    for (const char *line = r->option_defines; *line; line = code_next_line(line))
        if (code_read_define(line, &macro))
            text_printf(&predefined, " %.*s", (int)macro.name_length, macro.name);
    override_names names = {.own = r->place.own_names,
                            .predefined = text_finish(&predefined, &s->memory),
                            .template_arguments = text_string(&r->template_arguments),
                            .hidden_from_includes = r->place.has_toolkit_headers};
    if (!names.predefined || r->template_arguments.failed)
        return fail_memory(r->err);
    /* Such a source compiles to other code than for the plain target, which it once got. */
    bool gets_its_arch = r->place.has_toolkit_headers && !strstr(text_string(&r->options), "-arch");
    for (size_t i = 0; i < s->source_count; i++) {
        kernel_source *source = r->sources[i];
        if (!overrides_apply(&s->memory, source, &names, r->err))
            return false;
        if (gets_its_arch && source_asks_for_specific_arch(source->text))
            source->code_hash = hash_string(source->code_hash, "specific");
    }
    return true;
}
