#include "tuner/space/document.h"

#include "base/embedded.h"
#include "base/file.h"
#include "tuner/space/reader.h"
#include "tuner/space/t1.h"

#include <stdlib.h>

static const char BUILTIN_FOLDER[] = "spaces/", EXTENSION[] = ".json";

static bool find_backends(space_document *doc, kerf_error *err) {
    static const char *const keys[] = {
        "name",        "description", "$schema",  "source",   "include",    "options",
        "size",        "constants",   "scalars",  "requires", "parameters", "let",
        "constraints", "default",     "presets",  "suites",   "buffers",    "launches",
        "reference",   "tolerance",   "pipeline", "work",     "compiler",   "captured",
        "prefer",      "optional",    NULL};
    if (!json_check_keys(doc->root, keys, err))
        return false;
    for (backend_id backend = 0; backend < BACKEND_COUNT; backend++)
        doc->backends |= source_for(json_get(doc->root, "source"), backend) ? 1u << backend : 0;
    return doc->backends ||
           fail_input(err,
                      "source: expected a .cu or .cl file, or {\"cuda\": FILE, \"opencl\": FILE}");
}

/* Takes over the tree, and copies the strings. */
static space_document *keep(space_document parts, size_t folder_length, kerf_error *err) {
    space_document *doc = malloc(sizeof *doc);
    if (!doc) {
        cJSON_Delete(parts.tree);
        return (void)fail_memory(err), NULL;
    }
    *doc = parts;
    doc->origin = arena_string(&doc->memory, parts.origin);
    doc->folder = arena_copy(&doc->memory, parts.folder, folder_length);
    if (doc->origin && doc->folder ? find_backends(doc, err) : fail_memory(err))
        return doc;
    error_prefix(err, "%s", parts.origin);
    space_document_close(doc);
    return NULL;
}

space_document *document_parse(const char *json, size_t length, const char *path, kerf_error *err) {
    const char *slash = strrchr(path, '/');
    space_document parts = {.tree = json_parse(json, length, err), .origin = path, .folder = path};
    if ((parts.from_t1 = t1_is_problem(parts.tree))) {
        cJSON *converted = t1_convert(parts.tree, path, err);
        cJSON_Delete(parts.tree);
        parts.tree = converted;
    }
    if (!(parts.root = parts.tree))
        return error_prefix(err, "%s", path), NULL;
    return keep(parts, slash ? (size_t)(slash + 1 - path) : 0, err);
}

space_document *document_from_bundle(const char *bundle, const char *folder, kerf_error *err) {
    static const char nameless[] = "the stored space";
    space_document parts = {.tree = json_parse(bundle, strlen(bundle), err), .folder = folder};
    if (!parts.tree)
        return error_prefix(err, nameless), NULL;
    parts.root = json_get(parts.tree, "definition");
    parts.origin = json_string(parts.root, "name", nameless);
    if ((parts.bundled_sources = json_get(parts.tree, "sources")))
        return keep(parts, strlen(folder), err);
    cJSON_Delete(parts.tree);
    return (void)fail_input(err, "%s has no sources", nameless), NULL;
}

static bool open_file(const char *spec, space_document **out, kerf_error *err) {
    const char *extension = strrchr(spec, '.');
    bool is_path = strchr(spec, '/') || (extension && strcasecmp(extension, EXTENSION) == 0);
    if (!is_path && !(extension && file_exists(spec)))
        return fail(err, KERF_NOT_FOUND, "no built-in space or file is named \"%s\"", spec);
    if (extension && (strcasecmp(extension, ".cu") == 0 || strcasecmp(extension, ".cl") == 0))
        return fail_input(err, "%s is a kernel, not a space; `kerf init` drafts one for it", spec);
    text json = {0};
    bool ok = file_read(spec, SPACE_MAX_BYTES, &json, err) &&
              (*out = document_parse(text_string(&json), json.length, spec, err));
    text_free(&json);
    return ok;
}

bool space_spec_is_text(const char *spec) {
    spec += bom_length(spec);
    spec += strspn(spec, " \t\r\n");
    return *spec == '{' && strchr("\"}", spec[1 + strspn(spec + 1, " \t\r\n")]);
}

static bool open_text(const char *json, space_document **out, kerf_error *err) {
    static const char origin[] = "the space's text";
    size_t length = strlen(json);
    if (length > SPACE_MAX_BYTES)
        return fail_input(err, "%s passes the limit of %s", origin,
                          bytes_text(SPACE_MAX_BYTES).string);
    return (*out = document_parse(json, length, origin, err));
}

bool space_document_open(const char *spec, space_document **out, kerf_error *err) {
    char path[sizeof BUILTIN_FOLDER + sizeof(short_text) + sizeof EXTENSION];
    snprintf(path, sizeof path, "%s%s%s", BUILTIN_FOLDER, spec, EXTENSION);
    const embedded_file *builtin = embedded_find(path);
    *out = NULL;
    if (space_spec_is_text(spec))
        return open_text(spec, out, err);
    if (!builtin)
        return open_file(spec, out, err);
    space_document parts = {.tree = json_parse(builtin->data, builtin->bytes, err),
                            .origin = spec,
                            .folder = BUILTIN_FOLDER,
                            .embedded = true};
    return (parts.root = parts.tree) && (*out = keep(parts, strlen(BUILTIN_FOLDER), err));
}

unsigned space_document_backends(const space_document *doc) {
    return doc->backends;
}

void space_document_close(space_document *doc) {
    if (!doc)
        return;
    cJSON_Delete(doc->tree);
    arena_free(&doc->memory);
    free(doc);
}

bool space_backends(const char *spec, unsigned *mask, kerf_error *err) {
    space_document *doc;
    if (!space_document_open(spec, &doc, err))
        return false;
    *mask = doc->backends;
    space_document_close(doc);
    return true;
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
