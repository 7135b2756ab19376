/* Finds a space's JSON, in the binary, a file or a bundle, and hands its parts to their readers. */
#include "base/embedded.h"
#include "base/file.h"
#include "base/hash.h"
#include "tuner/space/fingerprint.h"
#include "tuner/space/reader.h"
#include "tuner/space/t1.h"

#include <stdlib.h>

static const char BUILTIN_FOLDER[] = "spaces/", EXTENSION[] = ".json";

typedef struct document {
    cJSON *root;
    const char *origin, *folder;
    size_t folder_length;
    bool embedded, from_t1;
    const cJSON *bundled_sources;
} document;

static bool read_work(reader *r, const cJSON *json, void *out) {
    static const char *const keys[] = {"bytes", "flop", "pixels", NULL};
    space *s = out;
    return json_check_keys(json, keys, r->err) &&
           read_optional(r, json, "bytes", read_expr, &s->work_bytes) &&
           read_optional(r, json, "flop", read_expr, &s->work_flop) &&
           read_optional(r, json, "pixels", read_expr, &s->work_pixels);
}

static bool read_space_name(reader *r, const cJSON *json, void *out) {
    enum { LONGEST = 200 };
    if (!read_string(r, json, out))
        return false;
    size_t length = strlen(*(const char **)out);
    return (length && length <= LONGEST) || fail_input(r->err, "expected 1 to %d bytes", LONGEST);
}

static bool find_backends(const document *doc, unsigned *mask, kerf_error *err) {
    static const char *const keys[] = {
        "name",        "description", "$schema",  "source",   "include",    "options",
        "size",        "constants",   "scalars",  "requires", "parameters", "let",
        "constraints", "default",     "presets",  "suites",   "buffers",    "launches",
        "reference",   "tolerance",   "pipeline", "work",     NULL};
    if (!json_check_keys(doc->root, keys, err))
        return false;
    *mask = 0;
    for (backend_id backend = 0; backend < BACKEND_COUNT; backend++)
        *mask |= source_name_for(json_get(doc->root, "source"), backend) ? 1u << backend : 0;
    return *mask ||
           fail_input(err,
                      "source: expected a .cu or .cl file, or {\"cuda\": FILE, \"opencl\": FILE}");
}

static bool read_parts(reader *r, const document *doc) {
    space *s = r->space;
    text definition = {0};
    json_write(&definition, doc->root);
    if (!(s->definition = text_finish(&definition, &s->memory)) ||
        !(s->origin = arena_string(&s->memory, doc->origin)) ||
        !(s->folder = arena_copy(&s->memory, doc->folder, doc->folder_length)))
        return fail_memory(r->err);
    r->place = (source_place){.folder = s->folder, .embedded = doc->embedded};
    r->bundled_sources = doc->bundled_sources;
    const cJSON *root = doc->root;
    return read_required(r, root, "name", read_space_name, &s->name) &&
           read_optional(r, root, "description", read_string, &s->description) &&
           read_names(r, root) && read_compilation(r, root) && read_buffers(r, root) &&
           read_required(r, root, "launches", read_steps, &s->steps) && read_reference(r, root) &&
           read_choices(r, root) && read_optional(r, root, "work", read_work, s);
}

static bool read_document(const document *doc, backend_id backend, kerf_objective objective,
                          space **out, kerf_error *err) {
    unsigned mask;
    if (!find_backends(doc, &mask, err))
        return fail_at(err, "%s", doc->origin);
    if (!(mask >> backend & 1))
        return fail(err, KERF_NO_DEVICE,
                    "%s has no %s source; choose a device of the other back end", doc->origin,
                    BACKEND_NAMES[backend]);
    space *s = malloc(sizeof *s);
    if (!s)
        return fail_memory(err);
    *s = (space){.backend = backend, .objective = objective, .description = ""};
    if (!read_parts(&(reader){.space = s, .err = err}, doc)) {
        space_close(s);
        if (doc->from_t1)
            t1_reword(err);
        return fail_at(err, "%s", doc->origin);
    }
    s->fingerprint = hash_text(fingerprint_space(s));
    *out = s;
    return true;
}

static bool parse_document(const char *json, size_t length, const char *path, document *doc,
                           kerf_error *err) {
    const char *slash = strrchr(path, '/');
    *doc = (document){.root = json_parse(json, length, err),
                      .origin = path,
                      .folder = path,
                      .folder_length = slash ? (size_t)(slash + 1 - path) : 0};
    if ((doc->from_t1 = t1_is_problem(doc->root))) {
        cJSON *converted = t1_convert(doc->root, path, err);
        cJSON_Delete(doc->root);
        doc->root = converted;
    }
    return doc->root || fail_at(err, "%s", path);
}

static bool open_document(const char *spec, document *doc, kerf_error *err) {
    char path[sizeof BUILTIN_FOLDER + sizeof(short_text) + sizeof EXTENSION];
    snprintf(path, sizeof path, "%s%s%s", BUILTIN_FOLDER, spec, EXTENSION);
    const embedded_file *builtin = embedded_find(path);
    if (builtin) {
        bool ok = parse_document(builtin->data, builtin->bytes, builtin->path, doc, err);
        doc->origin = spec;
        doc->embedded = true;
        return ok;
    }
    const char *extension = strrchr(spec, '.');
    bool is_path = strchr(spec, '/') || (extension && strcasecmp(extension, EXTENSION) == 0);
    if (!is_path && !(extension && file_exists(spec)))
        return fail(err, KERF_NOT_FOUND, "no built-in space or file is named \"%s\"", spec);
    if (extension && (strcasecmp(extension, ".cu") == 0 || strcasecmp(extension, ".cl") == 0))
        return fail_input(err, "%s is a kernel, not a space; `kerf init` drafts one for it", spec);
    text json = {0};
    bool ok = file_read(spec, SPACE_MAX_BYTES, &json, err) &&
              parse_document(text_string(&json), json.length, spec, doc, err);
    text_free(&json);
    return ok;
}

bool space_open(const char *spec, backend_id backend, kerf_objective objective, space **out,
                kerf_error *err) {
    document doc = {0};
    bool ok = open_document(spec, &doc, err) && read_document(&doc, backend, objective, out, err);
    cJSON_Delete(doc.root);
    return ok;
}

bool space_backends(const char *spec, unsigned *mask, kerf_error *err) {
    document doc = {0};
    bool ok = open_document(spec, &doc, err) &&
              (find_backends(&doc, mask, err) || fail_at(err, "%s", spec));
    cJSON_Delete(doc.root);
    return ok;
}

bool space_parse(const char *json, size_t length, const char *path, backend_id backend,
                 kerf_objective objective, space **out, kerf_error *err) {
    document doc;
    bool ok = parse_document(json, length, path, &doc, err) &&
              read_document(&doc, backend, objective, out, err);
    cJSON_Delete(doc.root);
    return ok;
}

void space_write_bundle(const space *s, text *out) {
    text_printf(out, "{\"definition\":%s,\"sources\":{", s->definition);
    for (size_t i = 0; i < s->source_count; i++) {
        text_add(out, i ? "," : "");
        text_json_string(out, s->sources[i]->name);
        text_add(out, ":");
        text_json_string(out, s->sources[i]->text);
    }
    text_add(out, "}}");
}

bool space_from_bundle(const char *bundle, const char *folder, backend_id backend,
                       kerf_objective objective, space **out, kerf_error *err) {
    cJSON *root = json_parse(bundle, strlen(bundle), err);
    if (!root)
        return fail_at(err, "the stored space");
    document doc = {.root = json_get(root, "definition"),
                    .origin = json_string(json_get(root, "definition"), "name", "the stored space"),
                    .folder = folder,
                    .folder_length = strlen(folder),
                    .bundled_sources = json_get(root, "sources")};
    bool ok = doc.bundled_sources ? read_document(&doc, backend, objective, out, err)
                                  : fail_input(err, "the stored space has no sources");
    cJSON_Delete(root);
    return ok;
}

void space_close(space *s) {
    if (s)
        arena_free(&s->memory);
    free(s);
}

bool space_builtin(size_t index, short_text *name) {
    for (const embedded_file *file = EMBEDDED_FILES; file->path; file++)
        if (strncmp(file->path, BUILTIN_FOLDER, strlen(BUILTIN_FOLDER)) == 0 && index-- == 0) {
            const char *base = file->path + strlen(BUILTIN_FOLDER);
            snprintf(name->string, sizeof name->string, "%.*s", (int)strcspn(base, "."), base);
            return true;
        }
    return false;
}

int named_values_find(const named_values *list, const char *name) {
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(name, list->items[i].name) == 0)
            return (int)i;
    return -1;
}

int space_find_parameter(const space *s, const char *name) {
    for (size_t i = 0; i < s->parameter_count; i++)
        if (strcmp(name, s->parameters[i].name) == 0)
            return (int)i;
    return -1;
}

int space_find_buffer(const space *s, const char *name) {
    for (size_t i = 0; i < s->buffer_count; i++)
        if (strcmp(name, s->buffers[i].name) == 0)
            return (int)i;
    return -1;
}

value_index parameter_find(const parameter *p, value wanted) {
    for (size_t i = 0; i < p->value_count; i++)
        if (value_equal(p->values[i], wanted))
            return (value_index)i;
    /* "4" and 4 reach the source as the same text. */
    short_text digits, own_digits;
    const char *typed = value_text(wanted, &digits);
    for (size_t i = 0; i < p->value_count; i++)
        if (p->values[i].kind != wanted.kind &&
            strcmp(value_text(p->values[i], &own_digits), typed) == 0)
            return (value_index)i;
    return NO_VALUE;
}
