/* A launch's memory as buffers, and its arguments. */
#include "tuner/capture/capture.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define FOR_EACH_POINTER(p, launch)                                                                \
    for (const taken_pointer *p = (launch)->pointers; /* NOLINT(bugprone-macro-parentheses) */     \
         (p) < (launch)->pointers + (launch)->pointer_count; (p)++)

/* NULL if the pointer is no argument's, or its type is unknown. */
static const declared_pointer *declaration_of(const capture *c, const taken_pointer *p,
                                              const char **name) {
    for (uint32_t i = 0; p->holder == IN_ARGUMENTS && i < c->launch->argument_count; i++) {
        const taken_argument *a = &c->launch->arguments[i];
        if (a->kind != TAKEN_VALUE || p->at < a->at || p->at >= a->at + a->bytes)
            continue;
        *name = c->arguments[i].name;
        for (size_t j = 0; j < c->arguments[i].pointers.count; j++) {
            const declared_pointer *own = &c->arguments[i].pointers.items[j];
            if (own->at == p->at - a->at) {
                *name = own->name;
                return own;
            }
        }
    }
    return NULL;
}

/* What all the pointers into one region say of it. A pool may hold several arrays. */
typedef struct region_uses {
    const char *name;
    bool has_element, is_mixed, holds_only_numbers;
    element_type element;
    uint64_t offsets; /* all of them, and its length, or-ed together */
} region_uses;

static region_uses find_uses(const capture *c, uint32_t index) {
    const taken_region *r = &c->launch->regions[index];
    region_uses uses = {.holds_only_numbers = !*r->symbol, .offsets = r->bytes};
    FOR_EACH_POINTER(p, c->launch) {
        if (p->region != index)
            continue;
        const char *name = NULL;
        const declared_pointer *own = declaration_of(c, p, &name);
        uses.offsets |= p->holder == IN_ARGUMENTS ? p->offset : 0;
        uses.holds_only_numbers &= own && own->holds_only_numbers;
        bool bears_on_type =
            p->holder == IN_ARGUMENTS && (!own || !own->is_const || !r->change_count);
        uses.name = !uses.name || (bears_on_type && r->change_count && name) ? name : uses.name;
        if (!bears_on_type)
            continue;
        uses.is_mixed |=
            !own || !own->has_element || (uses.has_element && uses.element != own->element);
        uses.has_element = own && own->has_element;
        uses.element = own ? own->element : TYPE_U8;
    }
    return uses;
}

/* An array of numbers may hold what looks like an address, and a pool may hold stale ones. */
static bool is_followed(const capture *c, const taken_pointer *p) {
    return p->holder == IN_ARGUMENTS ||
           (c->buffers[p->holder].name && strcmp(c->buffers[p->holder].role, "table") == 0);
}

static bool holds_pointers(const capture *c, uint32_t index) {
    bool holds = c->launch->regions[index].has_unlisted_pointers;
    FOR_EACH_POINTER(p, c->launch) {
        holds |= p->holder == index;
    }
    return holds;
}

static const char *claim_name(const capture *c, const char *wanted) {
    wanted = wanted && strrchr(wanted, ':') ? strrchr(wanted, ':') + 1 : wanted;
    wanted = wanted && is_identifier(wanted) ? wanted : "memory";
    const char *name = wanted;
    for (uint32_t i = 0, number = 2; i < c->launch->region_count; i++)
        if (c->buffers[i].name && strcasecmp(c->buffers[i].name, name) == 0) {
            name = work_printf(c->w, "%s_%u", wanted, number++);
            i = UINT32_MAX; /* start over */
        }
    return name;
}

static void check_table(const capture *c, const taken_region *r, const char *name) {
    if (r->has_unlisted_pointers)
        work_give_up(c->w, "%s holds more than the %d pointers that a capture can follow", name,
                     MAX_POINTERS);
    if (r->change_count && !*r->symbol)
        work_give_up(c->w, "%s holds pointers and is written too, which a space cannot check",
                     name);
    if (r->bytes > MAX_TABLE_BYTES)
        work_give_up(c->w, "%s is a variable or holds pointers, and passes their limit of %s", name,
                     bytes_text(MAX_TABLE_BYTES).string);
}

static void choose_buffer(capture *c, uint32_t index) {
    const taken_region *r = &c->launch->regions[index];
    region_uses uses = find_uses(c, index);
    for (uint32_t i = 0; i < c->launch->argument_count; i++)
        if (c->launch->arguments[i].kind == TAKEN_IMAGE && c->launch->arguments[i].region == index)
            uses.name = c->arguments[i].name;
    captured_buffer b = {.name =
                             claim_name(c, *r->symbol ? name_demangle(c->w, r->symbol) : uses.name),
                         .role = r->change_count ? "inout" : "in",
                         .type = uses.offsets % 4 ? TYPE_U8 : TYPE_U32};
    bool has_type =
        uses.has_element && !uses.is_mixed && uses.offsets % type_bytes(uses.element) == 0;
    if (r->image.height || has_type)
        b.type = r->image.height ? r->image.type : uses.element;
    else if (r->change_count && !*r->symbol)
        CAPTURE_NOTE(c, "%s has no one known type, so it is compared bit for bit", b.name);
    if (*r->symbol || (holds_pointers(c, index) && !uses.holds_only_numbers)) {
        check_table(c, r, b.name);
        b.role = "table";
    }
    if (*r->symbol && r->change_count)
        CAPTURE_NOTE(c, "what it writes to the variable %s is not compared", b.name);
    c->buffers[index] = b;
}

static bool is_needed(const capture *c, uint32_t index) {
    const taken_region *r = &c->launch->regions[index];
    bool is_reached = r->image.height || (*r->symbol && (!r->is_as_compiled || r->change_count));
    FOR_EACH_POINTER(p, c->launch) {
        is_reached |= p->region == index && is_followed(c, p);
    }
    return is_reached;
}

static void move_file(const capture *c, uint32_t index, const char *ending) {
    if (rename(work_printf(c->w, "%s/%u.%s", c->take_folder, index, ending),
               work_printf(c->w, "%s/%s.%s", c->folder, c->buffers[index].name, ending)) != 0)
        work_give_up(c->w, "cannot keep the data of %s: %m", c->buffers[index].name);
}

void data_choose_buffers(capture *c) {
    c->buffers = work_array(c->w, c->launch->region_count, sizeof *c->buffers);
    size_t count = 0, outputs = 0;
    for (size_t before = SIZE_MAX; count != before;) {
        before = count;
        for (uint32_t i = 0; i < c->launch->region_count; i++) {
            if (c->buffers[i].name || !is_needed(c, i))
                continue;
            if (++count > MAX_BUFFERS)
                work_give_up(c->w, "it reaches more than the %d buffers that a space can have",
                             MAX_BUFFERS);
            choose_buffer(c, i);
            move_file(c, i, "before");
            if (strcmp(c->buffers[i].role, "inout") == 0 && ++outputs)
                move_file(c, i, "after");
        }
    }
    if (outputs == 0)
        work_give_up(
            c->w,
            "launch %llu changed no buffer, so no result could be checked; `launch` picks another",
            (unsigned long long)c->launch->number);
}

/* ---- JSON ---- */

static const char *table_json(const capture *c, uint32_t index, bool use_source) {
    workspace *w = c->w;
    const char *variable = c->launch->regions[index].symbol;
    string_list pointers = {0};
    FOR_EACH_POINTER(p, c->launch) {
        if (p->holder == index)
            LIST_ADD(w, pointers,
                     work_printf(w, "{\"at\": %llu, \"buffer\": \"%s\", \"offset_bytes\": %llu}",
                                 (unsigned long long)p->at, c->buffers[p->region].name,
                                 (unsigned long long)p->offset));
    }
    const char *json =
        pointers.count ? work_printf(w, ", \"pointers\": [%s]", work_join(w, pointers, ", ")) : "";
    if (!*variable)
        return json;
    return work_printf(w, ", \"symbol\": %s%s",
                       work_quote(w, use_source ? name_demangle(w, variable) : variable), json);
}

void data_write_keys(const capture *c, bool use_source, string_list *keys) {
    workspace *w = c->w;
    string_list buffers = {0}, expected = {0};
    for (uint32_t i = 0; i < c->launch->region_count; i++) {
        const taken_region *r = &c->launch->regions[i];
        const captured_buffer *b = &c->buffers[i];
        if (!b->name)
            continue;
        const char *shape =
            r->image.height
                ? work_printf(w, "%u, %u, %u", r->image.height, r->image.width, r->image.channels)
                : work_printf(w, "%llu", (unsigned long long)(r->bytes / type_bytes(b->type)));
        LIST_ADD(
            w, buffers,
            work_printf(
                w,
                "\"%s\": {\"type\": \"%s\", \"shape\": [%s], \"role\": \"%s\", \"fill\": {\"file\": \"%s/%s.before\"}%s}",
                b->name, TYPE_NAMES[b->type], shape, b->role, c->stem, b->name,
                strcmp(b->role, "table") == 0 ? table_json(c, i, use_source) : ""));
        if (strcmp(b->role, "inout") == 0)
            LIST_ADD(
                w, expected,
                work_printf(w, "\"%s\": {\"file\": \"%s/%s.after\"}", b->name, c->stem, b->name));
    }
    layout_add_group(w, keys, "buffers", "{}", buffers);
    LIST_ADD(w, *keys,
             work_printf(w, "\"reference\": {\"expected\": {%s}}", work_join(w, expected, ", ")));
    LIST_ADD(w, *keys, "\"tolerance\": {\"nan\": \"equal\"}");
}

static const char *pointer_json(const capture *c, uint64_t at) {
    FOR_EACH_POINTER(p, c->launch) {
        const captured_buffer *b = &c->buffers[p->region];
        if (p->holder != IN_ARGUMENTS || p->at != at)
            continue;
        if (p->offset == 0)
            return work_quote(c->w, b->name);
        return work_printf(c->w, "{\"buffer\": \"%s\", \"offset\": %llu}", b->name,
                           (unsigned long long)(p->offset / type_bytes(b->type)));
    }
    return NULL;
}

/* NULL unless JSON gives its very bits back. */
static const char *number_json(const capture *c, element_type type, const unsigned char *bytes) {
    unsigned char again[MAX_ELEMENT_BYTES];
    double number = element_load(type, bytes);
    if (!isfinite(number) || (!type_is_float(type) && fabs(number) >= 0x1p53))
        return NULL;
    element_store(type, again, value_from_number(number));
    if (memcmp(again, bytes, type_bytes(type)) != 0 || (number == 0 && signbit(number)))
        return NULL;
    return work_printf(c->w, "{\"%s\": %s}", TYPE_NAMES[type], number_text(number).string);
}

/* As pointers and the widest words that its length allows, which keeps any padding too. */
static const char *words_json(const capture *c, const taken_argument *a) {
    element_type word = a->bytes % 4 ? TYPE_U8 : TYPE_U32;
    string_list fields = {0};
    for (uint64_t at = a->at; at < a->at + a->bytes;) {
        const char *pointer = pointer_json(c, at);
        const char *field = pointer ? pointer : number_json(c, word, c->launch->values + at);
        LIST_ADD(c->w, fields, field);
        at += pointer ? sizeof(uint64_t) : type_bytes(word);
    }
    if (a->bytes == sizeof(uint64_t) && pointer_json(c, a->at))
        return pointer_json(c, a->at);
    return work_printf(c->w, "{\"struct\": [%s]}", work_join(c->w, fields, ", "));
}

static bool is_zero(const unsigned char *bytes, size_t count) {
    return count && *bytes == 0 && memcmp(bytes, bytes + 1, count - 1) == 0;
}

static const char *value_json(const capture *c, const taken_argument *a,
                              const declared_argument *own) {
    const unsigned char *bytes = c->launch->values + a->at;
    data_type type = own->type;
    bool is_pointer = pointer_json(c, a->at);
    if (type.pointers && is_zero(bytes, a->bytes))
        return "null";
    if (type.pointers && !is_pointer)
        work_give_up(
            c->w, "%s points outside the device's allocations, such as into the host's own memory",
            own->name);
    const char *number =
        !is_pointer && type.kind == DATA_NUMBER && type_bytes(type.element) == a->bytes
            ? number_json(c, type.element, bytes)
            : NULL;
    return number ? number : words_json(c, a);
}

static const char *sampler_json(const capture *c, sampling how) {
    static const char *const addresses[ADDRESS_MODE_COUNT] = {"clamp", "border", "mirror", "wrap"};
    return work_printf(
        c->w, "{\"sampler\": {\"filter\": \"%s\", \"address\": \"%s\", \"normalised\": %s}}",
        how.linear ? "linear" : "nearest", addresses[how.address],
        how.normalised ? "true" : "false");
}

static const char *argument_json(const capture *c, uint32_t index, const variation *varied) {
    const taken_argument *a = &c->launch->arguments[index];
    const data_type *type = &c->arguments[index].type;
    if (a->kind == TAKEN_SAMPLER)
        return sampler_json(c, a->sampling);
    if (a->kind == TAKEN_IMAGE)
        return work_printf(c->w, "{\"%s\": \"%s\", \"read\": \"%s\"}",
                           c->launch->regions[a->region].change_count ? "surface" : "texture",
                           c->buffers[a->region].name, a->sampling.as_float ? "float" : "element");
    if (a->kind == TAKEN_LOCAL && type->pointers && type->space != SPACE_SHARED)
        return "null";
    if (a->kind == TAKEN_LOCAL)
        return work_printf(c->w, "{\"local\": %s}", varied->local_bytes[index]);
    return value_json(c, a, &c->arguments[index]);
}

const char *data_arguments_json(const capture *c, const variation *varied) {
    string_list items = {0};
    for (uint32_t i = 0; i < c->launch->argument_count; i++)
        LIST_ADD(c->w, items, argument_json(c, i, varied));
    return layout_arguments(c->w, items);
}
