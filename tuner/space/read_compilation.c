/* Sources, include folders and compiler options. */
#include "tuner/space/reader.h"

#include <string.h>

static const char *const BACKEND_KEYS[] = {"cuda", "opencl", NULL};

const char *source_name_for(const cJSON *json, backend_id backend) {
    if (!cJSON_IsString(json))
        return json_string(json, BACKEND_NAMES[backend], NULL);
    const char *extension = strrchr(json->valuestring, '.');
    bool matches = extension && strcasecmp(extension, BACKEND_TRAITS[backend].extension) == 0;
    return matches ? json->valuestring : NULL;
}

bool read_source(reader *r, const cJSON *json, void *out) {
    enum { MAX_SOURCES = 16 };
    space *s = r->space;
    const kernel_source **result = out;
    if (!cJSON_IsString(json) && !json_check_keys(json, BACKEND_KEYS, r->err))
        return false;
    const char *name = source_name_for(json, s->backend);
    if (!name)
        return fail_input(r->err, "no file for %s", BACKEND_NAMES[s->backend]);
    for (size_t i = 0; i < s->source_count; i++)
        if (strcmp(name, s->sources[i]->name) == 0)
            return (*result = s->sources[i]);
    if (s->source_count == MAX_SOURCES)
        return fail_input(r->err, "more sources than the limit of %d", MAX_SOURCES);
    const char *bundled = json_string(r->bundled_sources, name, NULL);
    if (r->bundled_sources && !bundled)
        return fail_input(r->err, "the stored space lacks %s", name);
    *result = bundled ? source_from_text(&s->memory, name, bundled, r->err)
                      : source_read(&s->memory, &r->place, name, r->err);
    if (!*result ||
        (!s->sources && !(s->sources = reader_alloc(r, MAX_SOURCES, sizeof *s->sources))))
        return false;
    s->sources[s->source_count++] = *result;
    return true;
}

static bool add_include(reader *r, const char *folder) {
    source_place *place = &r->place;
    place->include_folders = arena_grow(&r->space->memory, place->include_folders,
                                        place->include_count, sizeof *place->include_folders);
    if (!place->include_folders)
        return fail_memory(r->err);
    place->include_folders[place->include_count++] = folder;
    return true;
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
    if (strncmp(option, "-I", 2) == 0 && option[2]) {
        if (!add_include(r, option + 2 + strspn(option + 2, " ")))
            return false;
        option = "";
    }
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

bool read_compilation(reader *r, const cJSON *root) {
    const char **folders;
    return read_optional(r, root, "include", read_includes, &folders) &&
           read_optional(r, root, "options", read_options, &r->space->options) &&
           read_required(r, root, "source", read_source, &r->main_source);
}
