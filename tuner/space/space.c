/* Hands the parts of a document to their readers, and finds names in the result. */
#include "base/hash.h"
#include "tuner/space/document.h"
#include "tuner/space/fingerprint.h"
#include "tuner/space/reader.h"
#include "tuner/space/t1.h"
#include "tuner/space/table_files.h"

#include <stdlib.h>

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

static bool read_captured(reader *r, const cJSON *json, void *out) {
    static const char *const keys[] = {"program", "launch", "device", "launched_in", NULL};
    space *s = out;
    s->captured = true;
    s->launched_in = "";
    return json_check_keys(json, keys, r->err) &&
           read_optional(r, json, "launched_in", read_string, &s->launched_in);
}

static bool read_parts(reader *r, const cJSON *root) {
    space *s = r->space;
    return read_required(r, root, "name", read_space_name, &s->name) &&
           read_optional(r, root, "description", read_string, &s->description) &&
           read_optional(r, root, "captured", read_captured, s) && read_names(r, root) &&
           read_compilation(r, root) && read_buffers(r, root) && read_table_files(r) &&
           read_required(r, root, "launches", read_steps, &s->steps) && read_reference(r, root) &&
           read_choices(r, root) && read_optional(r, root, "work", read_work, s) &&
           finish_sources(r);
}

bool space_from_document(const space_document *doc, backend_id backend, kerf_objective objective,
                         space **out, kerf_error *err) {
    if (!(doc->backends >> backend & 1))
        return fail(err, KERF_NO_DEVICE,
                    "%s has no %s source; choose a device of the other back end", doc->origin,
                    BACKEND_NAMES[backend]);
    space *s = malloc(sizeof *s);
    if (!s)
        return fail_memory(err);
    *s = (space){.description = "",
                 .origin = doc->origin,
                 .folder = doc->folder,
                 .backend = backend,
                 .objective = objective,
                 .document = doc};
    reader r = {.space = s,
                .place = {.folder = doc->folder, .embedded = doc->embedded},
                .bundled_sources = doc->bundled_sources,
                .err = err};
    bool ok = read_parts(&r, doc->root);
    text_free(&r.options);
    text_free(&r.template_arguments);
    if (!ok) {
        space_close(s);
        if (doc->from_t1)
            t1_reword(err);
        return fail_at(err, "%s", doc->origin);
    }
    s->fingerprint = hash_text(fingerprint_space(s));
    *out = s;
    return true;
}

/* Takes over `doc`, and passes on its failure if it is NULL. */
static bool read_own(space_document *doc, backend_id backend, kerf_objective objective, space **out,
                     kerf_error *err) {
    if (!doc || !space_from_document(doc, backend, objective, out, err)) {
        space_document_close(doc);
        return false;
    }
    (*out)->own_document = doc;
    return true;
}

bool space_open(const char *spec, backend_id backend, kerf_objective objective, space **out,
                kerf_error *err) {
    space_document *doc;
    return space_document_open(spec, &doc, err) && read_own(doc, backend, objective, out, err);
}

bool space_parse(const char *json, size_t length, const char *path, backend_id backend,
                 kerf_objective objective, space **out, kerf_error *err) {
    return read_own(document_parse(json, length, path, err), backend, objective, out, err);
}

bool space_from_bundle(const char *bundle, const char *folder, backend_id backend,
                       kerf_objective objective, space **out, kerf_error *err) {
    return read_own(document_from_bundle(bundle, folder, err), backend, objective, out, err);
}

void space_write_bundle(const space *s, text *out) {
    text_add(out, "{\"definition\":");
    json_write(out, s->document->root);
    text_add(out, ",\"sources\":{");
    for (size_t i = 0; i < s->source_count; i++) {
        text_add(out, i ? "," : "");
        text_json_string(out, s->sources[i]->name);
        text_add(out, ":");
        text_json_string(out, s->sources[i]->text);
    }
    text_add(out, "}");
    table_files_write(s, out);
    text_add(out, "}");
}

void space_close(space *s) {
    if (!s || s->sharers-- > 0)
        return;
    space_document_close(s->own_document);
    arena_free(&s->memory);
    free(s);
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

size_t space_setting_names(const space *s, const char *names[MAX_SETTINGS]) {
    const named_values *groups[] = {&s->sizes, &s->constants, &s->scalars};
    size_t count = 0;
    for (size_t group = 0; group < COUNT_OF(groups); group++)
        for (size_t i = 0; i < groups[group]->count; i++)
            names[count++] = groups[group]->items[i].name;
    for (size_t i = 0; i < s->parameter_count; i++)
        names[count++] = s->parameters[i].name;
    return count;
}

bool space_lacks_for_objective(const space *s, const char *name) {
    return s->halo && !s->pipelined && (strcmp(name, "STREAMS") == 0 || strcmp(name, "BANDS") == 0);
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
